package io.wakeline.cdc.jdbc.spi;

import java.util.List;
import java.util.Optional;

/**
 * Describes an existing table of the target.
 *
 * @param name the quoted name, as used in statements
 * @param only the SQL before the name that excludes inheriting tables, such as {@code "only "}; or empty
 * @param uniqueIndexes the number of unique indexes, including the primary key
 * @param interference the triggers, rules and foreign keys that the sink's statements would fire. If there are any, the
 *     sink refuses the table
 * @param triggered whether a trigger or rule is meant to fire for the sink's statements, and so must see each change in
 *     order
 * @param locks how many locks a transaction holds once it has written to the table
 */
public record TargetTable(
        String name,
        String only,
        List<TargetColumn> columns,
        int uniqueIndexes,
        List<String> interference,
        boolean triggered,
        int locks) {
    /** Creates a table that takes one lock, and has no trigger that is meant to fire for the sink. */
    public TargetTable(
            String name, String only, List<TargetColumn> columns, int uniqueIndexes, List<String> interference) {
        this(name, only, columns, uniqueIndexes, interference, false, 1);
    }

    /** Returns the column with exactly this name, or empty if there is none. */
    public Optional<TargetColumn> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equals(columnName))
                .findFirst();
    }
}
