package io.wakeline.cdc.spi;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A problem that prevents capture.
 *
 * @param finding what is wrong, and any fix that is not SQL
 * @param statements the SQL that fixes it, without semicolons
 */
public record Problem(String finding, List<String> statements) {
    /** Creates a problem from a description and the SQL statements that fix it, if any. */
    public static Problem of(String finding, String... statements) {
        return new Problem(finding, List.of(statements));
    }

    /**
     * Returns the distinct statements of all these problems as one script, headed by a comment and ready to paste.
     * Empty if there are no statements.
     */
    public static Optional<String> script(Collection<Problem> problems) {
        return Optional.of(problems.stream()
                        .flatMap(problem -> problem.statements().stream())
                        .distinct()
                        .map(statement -> "\n" + statement + ";")
                        .collect(Collectors.joining()))
                .filter(lines -> !lines.isEmpty())
                .map(lines -> "-- The SQL above as one script, for the source's administrator:" + lines);
    }

    /** Returns the text of each problem, followed by the {@link #script}. */
    public static List<String> report(Collection<Problem> problems) {
        return Stream.concat(problems.stream().map(Problem::toString), script(problems).stream())
                .toList();
    }

    @Override
    public String toString() {
        return statements.isEmpty() ? finding : finding + ". Run: " + String.join("; ", statements);
    }
}
