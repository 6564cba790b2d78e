package io.wakeline.cdc.spi;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Something that stands in the way of capture.
 *
 * @param finding what is wrong, and any way out that is not SQL
 * @param statements the SQL that fixes it, without semicolons
 */
public record Problem(String finding, List<String> statements) {
    /** What is wrong, and the statements that mend it, if any do. */
    public static Problem of(String finding, String... statements) {
        return new Problem(finding, List.of(statements));
    }

    /** The statements of all these problems, each once, as lines that can be pasted under a comment. Empty if there are none. */
    public static Optional<String> script(Collection<Problem> problems) {
        return Optional.of(problems.stream()
                        .flatMap(problem -> problem.statements().stream())
                        .distinct()
                        .map(statement -> "\n" + statement + ";")
                        .collect(Collectors.joining()))
                .filter(lines -> !lines.isEmpty())
                .map(lines -> "-- The SQL above as one script, for the source's administrator:" + lines);
    }

    /** Each problem's text, and then the script. */
    public static List<String> report(Collection<Problem> problems) {
        return Stream.concat(problems.stream().map(Problem::toString), script(problems).stream())
                .toList();
    }

    @Override
    public String toString() {
        return statements.isEmpty() ? finding : finding + ". Run: " + String.join("; ", statements);
    }
}
