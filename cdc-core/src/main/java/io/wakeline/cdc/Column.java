package io.wakeline.cdc;

import org.jspecify.annotations.Nullable;

/**
 * A column of a table.
 *
 * @param id stays through a rename and is never reused in its table; negative for a {@link #derived} column
 * @param expression how the source computes a generated column, in its own SQL; else null
 * @param sent false for a generated column whose cells are never present
 */
public record Column(
        int id,
        String name,
        ColumnType type,
        boolean nullable,
        @Nullable String expression,
        boolean sent) {
    public Column(int id, String name, ColumnType type, boolean nullable, @Nullable String expression) {
        this(id, name, type, nullable, expression, true);
    }
    /** The id of a stale table's column when the source cannot tell which column it is. */
    public static final int IN_DOUBT = 0;

    /** Whether an extraction map added this column, as it does the {@code DTL__} ones. */
    public boolean derived() {
        return id < 0;
    }
}
