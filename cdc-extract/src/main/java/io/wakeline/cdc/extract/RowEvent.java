package io.wakeline.cdc.extract;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowMismatchException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An event that a {@linkplain Handlers handler} receives for a table. An update that changes a row's key arrives as two
 * events: a delete of the old key, then an upsert of the new key.
 *
 * @param <T> the record or bean type that rows are mapped to
 */
public final class RowEvent<T> {
    /** The action that keeps a copy of the table up to date. */
    public enum Kind {
        /** The row with this key is now {@link #row}. It was loaded, inserted or updated. */
        UPSERT,
        /**
         * The row with this key was deleted. In a merged table, the event may delete
         * {@linkplain Change#deletesTaggedRows all rows with certain tags}.
         */
        DELETE,
        /** All rows were removed: the table was truncated, or is about to be reloaded. */
        CLEAR
    }

    private final Kind kind;
    private final Change change;
    private final Class<T> type;
    private final @Nullable ObjectMapper json;

    private RowEvent(Kind kind, Change change, Class<T> type, @Nullable ObjectMapper json) {
        this.kind = kind;
        this.change = change;
        this.type = type;
        this.json = json;
    }

    static <T> List<RowEvent<T>> of(Change change, Class<T> type, @Nullable ObjectMapper json) {
        Function<Kind, RowEvent<T>> event = kind -> new RowEvent<>(kind, change, type, json);
        return switch (change.operation()) {
            case LOAD, INSERT -> List.of(event.apply(Kind.UPSERT));
            case UPDATE ->
                change.key().equals(change.oldKey())
                        ? List.of(event.apply(Kind.UPSERT))
                        : List.of(event.apply(Kind.DELETE), event.apply(Kind.UPSERT));
            case DELETE -> List.of(event.apply(Kind.DELETE));
            case TRUNCATE -> List.of(event.apply(Kind.CLEAR));
        };
    }

    /** Returns whether this is an upsert, a delete or a clear. */
    public Kind kind() {
        return kind;
    }

    /** Returns the new row of an upsert, or the {@linkplain #before old row} of a delete. */
    public T row() {
        return kind == Kind.UPSERT ? read(change.after(), type) : before();
    }

    /**
     * Returns the old row of an update or a delete. Throws unless the source sends whole old rows, or the row type maps
     * only key columns.
     */
    public T before() {
        if (change.operation() != Operation.UPDATE && change.operation() != Operation.DELETE) {
            throw new RowMismatchException("The " + change + " has no old row");
        }
        return read(change.before(), type);
    }

    /**
     * Returns the row's key, as a single value such as a {@code Long}, or as a record for a composite key.
     *
     * @throws RowMismatchException if the event does not concern a single row, or the table's key is deferrable
     */
    public <K> K key(Class<K> keyType) {
        if (kind == Kind.CLEAR) {
            throw new RowMismatchException("The " + change + " is about every row, and has no key. Check kind() first");
        } else if (change.deletesTaggedRows()) {
            throw new RowMismatchException("The " + change
                    + " is about every row with its tags, and has no key. Check change().deletesTaggedRows() first");
        } else if (change.schema().deferrableKey()) {
            throw new RowMismatchException("The key of " + change.table()
                    + " is deferrable, so two rows may have it at once, and it does not identify a row");
        }
        return read(kind == Kind.DELETE ? change.oldKey() : change.key(), keyType);
    }

    /** Returns this event with its rows mapped to another type. */
    public <R> RowEvent<R> as(Class<R> other) {
        return new RowEvent<>(kind, change, other, json);
    }

    /** Returns the underlying change, with its operation, position and source transaction. */
    public Change change() {
        return change;
    }

    /** Returns a description that contains no row values, and so is safe to log. */
    @Override
    public String toString() {
        return kind + " for the " + change;
    }

    private <R> R read(Row row, Class<R> as) {
        return read(row, as, json);
    }

    static <R> R read(Row row, Class<R> as, @Nullable ObjectMapper json) {
        return as == Row.class ? as.cast(row) : json == null ? row.as(as) : row.as(as, json);
    }
}
