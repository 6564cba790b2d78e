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
 * What a {@linkplain Handlers handler} is told about a table. An update that changes a row's key comes as the delete of
 * the old key, and then the upsert of the new one.
 *
 * @param <T> the record or bean that its rows are read as
 */
public final class RowEvent<T> {
    /** What somebody who keeps a copy of the table has to do. */
    public enum Kind {
        /** The row with this key is now {@link #row}. It was loaded, inserted or updated. */
        UPSERT,
        /** The row with this key is gone. In a merged table it may be {@linkplain Change#deletesTaggedRows all rows with some tags}. */
        DELETE,
        /** Every row is gone: the table was truncated, or is about to be loaded again. */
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

    /** What has happened to the row. */
    public Kind kind() {
        return kind;
    }

    /** The new row of an upsert. For a delete it is the {@linkplain #before old row}. */
    public T row() {
        return kind == Kind.UPSERT ? read(change.after(), type) : before();
    }

    /** The old row of an update or a delete. It throws unless the source sends whole old rows, or the type asks only for the key. */
    public T before() {
        if (change.operation() != Operation.UPDATE && change.operation() != Operation.DELETE) {
            throw new RowMismatchException("The " + change + " has no old row");
        }
        return read(change.before(), type);
    }

    /** The key, as a single value such as a {@code Long}, or as a record if it has several columns. */
    public <K> K key(Class<K> keyType) {
        if (kind == Kind.CLEAR) {
            throw new RowMismatchException("The " + change + " is about every row, and has no key. Ask kind() first");
        } else if (change.deletesTaggedRows()) {
            throw new RowMismatchException("The " + change
                    + " is about every row with its tags, and has no key. Ask change().deletesTaggedRows() first");
        } else if (change.schema().deferrableKey()) {
            throw new RowMismatchException("The key of " + change.table()
                    + " is deferrable, so two rows may have it at once, and it cannot stand for a row");
        }
        return read(kind == Kind.DELETE ? change.oldKey() : change.key(), keyType);
    }

    /** The same event, with its rows read as another type. */
    public <R> RowEvent<R> as(Class<R> other) {
        return new RowEvent<>(kind, change, other, json);
    }

    /** The change that it comes of, with its operation, position and source transaction. */
    public Change change() {
        return change;
    }

    /** Shows no value of the row, so it is safe to log. */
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
