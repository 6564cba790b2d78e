package io.wakeline.cdc.spi;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a partition, or those that refer to one parent.
 *
 * @param matches for a cascade, how the source compares each condition's one value; empty for a partition
 */
public record RowSelection(Bounds bounds, List<Cascade.Match> matches) {
    /** Whether a row is one of them. The function gives a column's value as {@link Cell#value} does. */
    public boolean contains(Function<String, @Nullable Object> valueOf) {
        for (int index = 0; index < bounds.conditions().size(); index++) {
            Bounds.Condition condition = bounds.conditions().get(index);
            Object value = valueOf.apply(condition.column().name());
            if (value == null
                    || !holds(condition, value, matches.isEmpty() ? Cascade.Match.EXACT : matches.get(index))) {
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
