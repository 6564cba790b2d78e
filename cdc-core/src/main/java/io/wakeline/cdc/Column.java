package io.wakeline.cdc;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table.
 *
 * @param id stays through a rename and is never reused in its table; negative for a {@link #derived} column
 * @param expression how the source computes a generated column, in its own SQL; else null. Empty if a map has
 *     renamed or retyped a column in it, or one is masked
 * @param sent false for a generated column whose cells are never present
 * @param ordering given for a generated column that is not sent, and for the columns that it is made of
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
     * What decides how a column's values compare, besides its type's name.
     *
     * @param collation the rules of its collation, in the source's own terms; empty if it has none. For the generated
     *     column itself, those of the database, which apply to text that comes from no column
     * @param labels an enum's labels in their order; empty for any other type
     */
    public record Ordering(String collation, List<String> labels) {
        public static final Ordering NONE = new Ordering("", List.of());
    }

    /** A column whose cells the source sends, with nothing known of its declaration. */
    public Column(int id, String name, ColumnType type, boolean nullable, @Nullable String expression) {
        this(id, name, type, nullable, expression, true);
    }

    /** A column with nothing known of its ordering or its declaration. */
    public Column(int id, String name, ColumnType type, boolean nullable, @Nullable String expression, boolean sent) {
        this(id, name, type, nullable, expression, sent, Ordering.NONE, Declaration.NONE);
    }
    /** The id of a stale table's column when the source cannot tell which column it is. */
    public static final int IN_DOUBT = 0;

    /** Whether an extraction map added this column, as it does the {@code DTL__} ones. */
    public boolean derived() {
        return id < 0;
    }

    /** Whether both are one column of a table, with values of one kind, whatever it is called. */
    public boolean isSameAs(Column other) {
        return id == other.id
                && id != IN_DOUBT
                && type.kind() == other.type.kind()
                && type.isMasked() == other.type.isMasked();
    }

    /** Whether it is generated, and its expression may use the other column. */
    public boolean mayBeMadeOf(Column other) {
        CharMatcher quotes = CharMatcher.anyOf("\"`");
        return expression != null
                && Pattern.compile("(?iu)(?<!\\w)" + Pattern.quote(quotes.removeFrom(other.name)) + "(?!\\w)")
                        .matcher(quotes.removeFrom(expression))
                        .find();
    }

    /** The same column, declared in another way. */
    public Column with(Declaration other) {
        return new Column(id, name, type, nullable, expression, sent, ordering, other);
    }

    /** The same column, which no target can compute for itself any more. */
    public Column withoutExpression() {
        return new Column(id, name, type, nullable, "", sent, ordering, declaration);
    }
}
