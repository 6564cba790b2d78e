package io.wakeline.cdc;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table.
 *
 * @param id survives a rename and is never reused within the table; negative for a {@link #derived} column
 * @param expression the expression of a generated column, in the source's SQL; null for other columns. Empty if a
 *     column that the expression uses is masked, or was renamed or retyped by a map
 * @param sent false for a generated column whose cells are never present
 * @param ordering set for a generated column that is not sent, and for the columns that its expression uses
 */
public record Column(
        int id,
        String name,
        ColumnType type,
        boolean nullable,
        @Nullable String expression,
        boolean sent,
        Ordering ordering,
        Declaration declaration) {
    /**
     * The rules, besides the type's name, that determine how a column's values compare.
     *
     * @param collation the rules of the column's collation, in the source's own terms; empty if it has none. For the
     *     generated column itself, the rules of the database's collation, which apply to text that does not come from a
     *     column
     * @param labels an enum's labels in their order; empty for any other type
     */
    public record Ordering(String collation, List<String> labels) {
        public static final Ordering NONE = new Ordering("", List.of());
    }

    /** Creates a column whose cells the source sends, with no ordering or declaration. */
    public Column(int id, String name, ColumnType type, boolean nullable, @Nullable String expression) {
        this(id, name, type, nullable, expression, true);
    }

    /** Creates a column with no ordering or declaration. */
    public Column(int id, String name, ColumnType type, boolean nullable, @Nullable String expression, boolean sent) {
        this(id, name, type, nullable, expression, sent, Ordering.NONE, Declaration.NONE);
    }
    /** The placeholder id of a column in a stale table, used when the source cannot determine which column it is. */
    public static final int IN_DOUBT = 0;

    /** Whether an extraction map added this column, such as a {@code DTL__} column. */
    public boolean derived() {
        return id < 0;
    }

    /** Returns whether both are the same column of a table, with the same kind of values, regardless of their names. */
    public boolean isSameAs(Column other) {
        return id == other.id
                && id != IN_DOUBT
                && type.kind() == other.type.kind()
                && type.isMasked() == other.type.isMasked();
    }

    /** Returns whether this is a generated column whose expression may refer to the other column. */
    public boolean mayBeMadeOf(Column other) {
        CharMatcher quotes = CharMatcher.anyOf("\"`");
        return expression != null
                && Pattern.compile("(?iu)(?<!\\w)" + Pattern.quote(quotes.removeFrom(other.name)) + "(?!\\w)")
                        .matcher(quotes.removeFrom(expression))
                        .find();
    }

    /** Returns a copy with another declaration. */
    public Column with(Declaration other) {
        return new Column(id, name, type, nullable, expression, sent, ordering, other);
    }

    /** Returns a copy with an empty expression, so that targets do not compute the column themselves. */
    public Column withoutExpression() {
        return new Column(id, name, type, nullable, "", sent, ordering, declaration);
    }
}
