package io.wakeline.cdc;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Optional;

/**
 * A foreign key whose actions change a table's rows without the source sending those changes. The log records them as
 * {@link TableNotice.Kind#CASCADE} notices or, if the table has {@linkplain TableSchema#wholeRows whole rows}, as
 * ordinary changes.
 *
 * @param columns the ids of the table's columns that refer to the parent's
 * @param matches how each of those columns is compared
 * @param accepted whether the user has declared that every consumer applies these changes itself, or does not need them
 */
public record Cascade(
        String name,
        List<Integer> columns,
        TableName parent,
        List<String> parentColumns,
        Action onDelete,
        Action onUpdate,
        List<Match> matches,
        boolean accepted) {

    /** What happens to the child rows when their parent row is deleted or updated. */
    public enum Action {
        NONE,
        /** SQL's {@code CASCADE}: the child rows are deleted with the parent, or take its new values. */
        FOLLOW,
        SET_NULL
    }

    /**
     * Which differences a column's collation ignores when it compares text. Both flags are false for other kinds of
     * value.
     */
    public record Match(boolean ignoresCase, boolean ignoresTrailingSpaces) {
        public static final Match EXACT = new Match(false, false);

        /**
         * Returns whether the text is printable ASCII. Outside that range, collations ignore some characters and treat
         * others as equal.
         */
        public static boolean isPlain(String text) {
            return CharMatcher.inRange(' ', '~').matchesAllOf(text);
        }
    }

    /** Returns this foreign key's columns in the schema, or empty if one of them is missing or masked. */
    public Optional<List<Column>> columnsIn(TableSchema schema) {
        List<Column> found = columns.stream()
                .flatMap(id -> schema.columns().stream()
                        .filter(column -> column.id() == id && !column.type().isMasked()))
                .toList();
        return found.size() == columns.size() ? Optional.of(found) : Optional.empty();
    }

    /** Returns whether one of the parent table's own cascades can trigger this cascade. */
    public boolean continuesFrom(TableSchema ofParent) {
        return ofParent.cascades().stream()
                .anyMatch(earlier -> (earlier.onDelete == Action.FOLLOW && onDelete != Action.NONE)
                        || (onUpdate != Action.NONE
                                && ofParent.columns().stream()
                                        .anyMatch(column -> earlier.columns.contains(column.id())
                                                && parentColumns.stream().anyMatch(column.name()::equalsIgnoreCase))));
    }

    /** Returns a copy of this foreign key with other column ids. */
    public Cascade on(List<Integer> ids) {
        return new Cascade(name, ids, parent, parentColumns, onDelete, onUpdate, matches, accepted);
    }

    /** Returns a copy of this foreign key with {@link #accepted} set to the given value. */
    public Cascade withAcceptance(boolean given) {
        return new Cascade(name, columns, parent, parentColumns, onDelete, onUpdate, matches, given);
    }
}
