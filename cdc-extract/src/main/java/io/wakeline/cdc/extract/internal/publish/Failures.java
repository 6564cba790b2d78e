package io.wakeline.cdc.extract.internal.publish;

import com.google.common.base.Throwables;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Words what a user's code has thrown, for a message. */
public final class Failures {
    private static final Pattern CONSTRAINT = Pattern.compile("constraint \"[^\"]*\"|for key '[^']*'$");

    private Failures() {}

    /** A database quotes the row that it refuses, and whatever wraps its exception repeats that. */
    public static String describe(Throwable thrown) {
        for (Throwable cause : Throwables.getCausalChain(thrown)) {
            if (cause instanceof SQLException refusal && refusal.getSQLState() != null) {
                SQLException first = Objects.requireNonNullElse(refusal.getNextException(), refusal);
                String line =
                        String.valueOf(first.getMessage()).lines().findFirst().orElse("");
                return thrown.getClass().getName() + ": SQLSTATE " + refusal.getSQLState()
                        + (refusal.getSQLState().matches("2[23]...|P0...|45000|01000|HY000")
                                ? CONSTRAINT
                                        .matcher(line)
                                        .results()
                                        .map(name -> ", " + name.group())
                                        .collect(Collectors.joining())
                                : ", " + line);
            }
        }
        return thrown.toString();
    }
}
