package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.util.List;

/** How a cascade finds a parent's rows: as the source compares them, whatever the target's locale and collation are. */
final class CascadeMatches {

    private CascadeMatches() {}

    /** Conditions that all have to hold. Each has one parameter, for the parent's value. */
    static List<String> conditions(Dialect dialect, Column source, TargetColumn target, Cascade.Match match) {
        String name = dialect.quote(target.name());
        boolean isText = source.type().kind() == ValueKind.TEXT;
        if (!isLenient(source, match)) {
            // The first can use an index, and the second rules out what only the target's collation finds equal.
            return isText && !Conversions.isTextAsBytes(source.type(), target.type())
                    ? List.of(name + " = ?", dialect.exactText(name) + " = " + dialect.exactText("?"))
                    : List.of(name + " = ?");
        } else if (Conversions.isTextAsBytes(source.type(), target.type())) {
            throw new WakelineException(
                    "A foreign key cascades to column " + target.name()
                            + ", which the source compares as text, and which is a bytea in the target. Change it to a text type");
        }
        return List.of(compared(dialect, name, match) + " = " + compared(dialect, "?", match));
    }

    /** What an index for those conditions is on. */
    static String indexed(Dialect dialect, Column column, TargetTable table, Cascade.Match match) {
        String name = dialect.quote(column.name());
        return dialect.indexed(
                table.column(column.name()).orElseThrow(),
                isLenient(column, match) ? compared(dialect, name, match) : name);
    }

    /**
     * Whether the match ignores case or trailing spaces. An enum needs neither, since its values equal their labels.
     */
    private static boolean isLenient(Column column, Cascade.Match match) {
        return !match.equals(Cascade.Match.EXACT) && !column.type().sourceName().equals("enum");
    }

    private static String compared(Dialect dialect, String operand, Cascade.Match match) {
        String exact = dialect.exactText(operand);
        String trimmed = match.ignoresTrailingSpaces() ? "rtrim(" + exact + ")" : exact;
        return match.ignoresCase() ? "lower(" + trimmed + ")" : trimmed;
    }
}
