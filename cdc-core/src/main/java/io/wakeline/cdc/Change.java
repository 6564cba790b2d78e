package io.wakeline.cdc;

import java.time.Instant;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One committed change to one table. It is immutable, and stays valid after its iterator has moved on.
 *
 * @param before the old row of an update or delete, as far as the source sends it (see {@link TableSchema#identity});
 *     else empty
 * @param after the new row of a load, insert or update; else empty
 * @param stale whether a pending load will deliver this change's effect. A consumer that keeps a copy of the table
 *     should skip a stale change, because it may not apply to that copy
 * @param source the source's own id and position of the transaction
 */
public record Change(
        Position position,
        Instant committedAt,
        Operation operation,
        Row before,
        Row after,
        boolean stale,
        SourceTransaction source)
        implements LogEntry {
    /** Creates a change whose source transaction is unknown. */
    public Change(Position position, Instant committedAt, Operation operation, Row before, Row after, boolean stale) {
        this(position, committedAt, operation, before, after, stale, SourceTransaction.NONE);
    }

    @Override
    public TableSchema schema() {
        return after.schema();
    }

    /** Returns the affected row: {@link #before} for a delete, and otherwise {@link #after}. */
    public Row row() {
        return operation == Operation.DELETE ? before : after;
    }

    /**
     * Returns the cells that identify {@link #row}, or an empty row for a truncate. Equal keys are equal {@link Row}s,
     * so the result can be used as a map key.
     */
    public Row key() {
        return keyOf(row());
    }

    /** The key before the change. It differs from {@link #key} only if an update changed it. */
    public Row oldKey() {
        return keyOf(operation == Operation.UPDATE ? before : row());
    }

    /**
     * Returns whether this change deletes every row with the tags in {@link #before}, which then has no other cells. A
     * consumer of events receives such a delete instead of a truncate when one of several
     * {@linkplain ExtractionMap#tag merged} tables is truncated.
     */
    public boolean deletesTaggedRows() {
        int tags = schema().placement().tags().size();
        return operation == Operation.DELETE
                && tags > 0
                && IntStream.range(tags, schema().size())
                        .noneMatch(index -> before.cell(index).isPresent());
    }

    /** Returns a copy with the function applied to each non-empty image. The function must preserve the schema. */
    public Change withRows(UnaryOperator<Row> replace) {
        return new Change(
                position,
                committedAt,
                operation,
                before.isEmpty() ? before : replace.apply(before),
                after.isEmpty() ? after : replace.apply(after),
                stale,
                source);
    }

    /** Returns a copy that is marked {@link #stale}. */
    public Change asStale() {
        return new Change(position, committedAt, operation, before, after, true, source);
    }

    /** Returns the first half of a split update: a delete of the old row, at the position just before the update's. */
    public Change deleteHalf() {
        return new Change(
                position.firstHalf(), committedAt, Operation.DELETE, before, Row.empty(schema()), stale, source);
    }

    /** Returns the second half of a split update: an insert of the new row. */
    public Change insertHalf() {
        return new Change(position, committedAt, Operation.INSERT, Row.empty(schema()), after, stale, source);
    }

    /**
     * Returns this update as seen by a consumer of only the selected rows: the update itself if the row stays selected,
     * a delete if it leaves the selection, an insert if it enters, or null if it stays outside.
     */
    public @Nullable Change crossing(Predicate<Row> selected) {
        Row now = after.over(before);
        Row none = Row.empty(schema());
        boolean was = selected.test(before);
        boolean is = selected.test(now);
        if (was == is) {
            return is ? this : null;
        }
        return new Change(
                position,
                committedAt,
                is ? Operation.INSERT : Operation.DELETE,
                is ? none : before,
                is ? now : none,
                stale,
                source);
    }

    private static Row keyOf(Row row) {
        TableSchema keySchema = row.schema().keySchema();
        RowBuilder key = new RowBuilder(keySchema);
        for (Column column : keySchema.columns()) {
            key.addCell(row.cell(column.name()));
        }
        return key.build();
    }

    /** Returns the operation, table and position. Contains no row values, so it is safe to log. */
    @Override
    public String toString() {
        return operation + " " + table() + " at " + position;
    }
}
