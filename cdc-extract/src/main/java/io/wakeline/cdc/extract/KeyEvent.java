package io.wakeline.cdc.extract;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.RowMismatchException;
import org.jspecify.annotations.Nullable;

/**
 * Says that a transaction has changed rows that belong to one key of a {@link KeyMapping}, such as an order and its lines.
 *
 * @param <K> the type of the key
 */
public final class KeyEvent<K> {
    private final @Nullable K key;
    private final Change change;

    KeyEvent(@Nullable K key, Change change) {
        this.key = key;
        this.change = change;
    }

    /** Whether any key may be affected, because a table was truncated or is about to be loaded again. Such an event has no key. */
    public boolean isClear() {
        return key == null;
    }

    /** Returns the key. Throws if {@link #isClear} is true. */
    public K key() {
        if (key == null) {
            throw new RowMismatchException(
                    "The " + change + " is about every row, and has no key. Ask isClear() first");
        }
        return key;
    }

    /** The transaction's first change for this key. */
    public Change change() {
        return change;
    }

    /** Shows no value of the row, so it is safe to log. */
    @Override
    public String toString() {
        return "a key of the " + change;
    }
}
