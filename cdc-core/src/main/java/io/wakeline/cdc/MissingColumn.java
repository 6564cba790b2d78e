package io.wakeline.cdc;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/**
 * Reports a {@link Sent} component that matches no column. This is normal for rows from before the column was added or
 * after it was dropped, so only a likely typo throws. Any other case logs a warning.
 */
final class MissingColumn {
    /** Shorter names, such as {@code x} and {@code y}, are often one letter apart on purpose. */
    private static final int MIN_TYPO_LENGTH = 4;

    /**
     * The warnings already logged for each record type. A reader creates equal schemas repeatedly, and binds each one.
     */
    private static final ClassValue<Set<String>> WARNED = new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
            return ConcurrentHashMap.newKeySet();
        }
    };

    private MissingColumn() {}

    static void report(TableSchema schema, Class<?> type, JavaShape.Part part, List<JavaShape.Part> allParts) {
        String wanted = Scalars.folded(part.name());
        List<String> columns = schema.columns().stream().map(Column::name).toList();
        String missing = "Table " + schema.table() + " has no column for " + type.getSimpleName() + "." + part.name();
        boolean existed = schema.formerNames().stream()
                .anyMatch(former -> Scalars.folded(former.name()).equals(wanted));
        for (String column : existed ? List.<String>of() : columns) {
            String name = Scalars.folded(column);
            if (isTypo(wanted, name)
                    && allParts.stream()
                            .noneMatch(other -> Scalars.folded(other.name()).equals(name))) {
                throw new RowMismatchException(missing + ", but it has " + column + ". Correct the spelling. If these"
                        + " are two columns, declare a Sent component for " + column + " too");
            }
        }
        if (WARNED.get(type).add(missing)) {
            LoggerFactory.getLogger(Sent.class)
                    .warn(
                            "{}, so that component is not present. It has: {}. {}",
                            missing,
                            String.join(", ", columns),
                            existed
                                    ? "The column was dropped or renamed, so remove or rename the component"
                                    : "Check the spelling, unless a later migration adds the column");
        }
    }

    /**
     * Whether one letter is added, left out, replaced or swapped with the next. A difference in digits is not a typo,
     * because digits are used to number columns.
     */
    private static boolean isTypo(String component, String column) {
        int start = Strings.commonPrefix(component, column).length();
        int end = Strings.commonSuffix(component.substring(start), column.substring(start))
                .length();
        String typed = component.substring(start, component.length() - end);
        String meant = column.substring(start, column.length() - end);
        boolean swapped = typed.length() == 2
                && new StringBuilder(typed).reverse().toString().equals(meant);
        return column.length() >= MIN_TYPO_LENGTH
                && CharMatcher.inRange('0', '9').matchesNoneOf(typed + meant)
                && (swapped || (typed.length() <= 1 && meant.length() <= 1));
    }
}
