package io.wakeline.cdc.spi;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Selects rows of a target table: those of a partition, those that reference one parent row, or those that came from
 * one source table of a merged table.
 *
 * @param matches for each condition, how its single value is compared; empty for a partition, whose conditions may have
 *     several values
 */
public record RowSelection(Bounds bounds, List<Cascade.Match> matches) {
    /** Selects the rows within these bounds, comparing values exactly. Each condition has at most one value. */
    public static RowSelection exactly(Bounds bounds) {
        return new RowSelection(bounds, Collections.nCopies(bounds.conditions().size(), Cascade.Match.EXACT));
    }

    /**
     * Returns whether a row is selected. The function maps a column name to the row's value, in the form of
     * {@link Cell#value}.
     */
    public boolean contains(Function<String, @Nullable Object> valueOf) {
        for (int index = 0; index < bounds.conditions().size(); index++) {
            Bounds.Condition condition = bounds.conditions().get(index);
            Object value = valueOf.apply(condition.column().name());
            if (value == null
                    ? !(condition instanceof Bounds.IsNull)
                    : !holds(condition, value, matches.isEmpty() ? Cascade.Match.EXACT : matches.get(index))) {
                return false;
            }
        }
        return true;
    }

    private static boolean holds(Bounds.Condition condition, Object value, Cascade.Match match) {
        if (value instanceof String text
                && condition instanceof Bounds.OneOf among
                && !match.equals(Cascade.Match.EXACT)) {
            return among.values().stream()
                    .anyMatch(parent -> compared(parent.toString(), match).equals(compared(text, match)));
        }
        return condition.holds(value);
    }

    private static String compared(String text, Cascade.Match match) {
        String trimmed = match.ignoresTrailingSpaces() ? CharMatcher.is(' ').trimTrailingFrom(text) : text;
        return match.ignoresCase() ? trimmed.toLowerCase(Locale.ROOT) : trimmed;
    }
}
