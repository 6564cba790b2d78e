package io.wakeline.cdc;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.Optional;

/**
 * A foreign key by which the source changes a table's rows, and does not send those changes. The log has them as {@link
 * TableNotice.Kind#CASCADE} notices or, if the table has {@linkplain TableSchema#wholeRows whole rows}, as changes.
 *
 * @param columns the ids of the table's columns that refer to the parent's
 * @param matches how each of those is compared
 * @param accepted whether the user has said that every consumer makes these changes itself, or can do without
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

    /** What becomes of the rows that refer to a parent. */
    public enum Action {
        NONE,
        /** They are deleted with it, or take its new values. */
        FOLLOW,
        SET_NULL
    }

    /** Which texts a column's collation takes for equal. Both are false for any other kind of value. */
    public record Match(boolean ignoresCase, boolean ignoresTrailingSpaces) {
        public static final Match EXACT = new Match(false, false);

        /** Whether it is printable ASCII. Collations ignore some other characters, and take yet others for equal. */
        public static boolean isPlain(String text) {
            return CharMatcher.inRange(' ', '~').matchesAllOf(text);
        }
    }

    /** Its columns as a schema has them. Empty if that lacks one, or has it masked. */
    public Optional<List<Column>> columnsIn(TableSchema schema) {
        List<Column> found = columns.stream()
                .flatMap(id -> schema.columns().stream()
                        .filter(column -> column.id() == id && !column.type().isMasked()))
                .toList();
        return found.size() == columns.size() ? Optional.of(found) : Optional.empty();
    }

    /** Whether it can be set off by what the parent's own cascades do. */
    public boolean continuesFrom(TableSchema ofParent) {
        return ofParent.cascades().stream()
                .anyMatch(earlier -> (earlier.onDelete == Action.FOLLOW && onDelete != Action.NONE)
                        || (onUpdate != Action.NONE
                                && ofParent.columns().stream()
                                        .anyMatch(column -> earlier.columns.contains(column.id())
                                                && parentColumns.stream().anyMatch(column.name()::equalsIgnoreCase))));
    }

    /** The same key on columns with other ids. */
    public Cascade on(List<Integer> ids) {
        return new Cascade(name, ids, parent, parentColumns, onDelete, onUpdate, matches, accepted);
    }

    /** The same key, with the user's word on its consumers. */
    public Cascade withAcceptance(boolean given) {
        return new Cascade(name, columns, parent, parentColumns, onDelete, onUpdate, matches, given);
    }
}
