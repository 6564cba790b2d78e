package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import io.wakeline.cdc.RowMismatchException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.FullDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Describes exceptions from user code, for messages. An exception's own text may quote row values, so it appears only
 * in the cause.
 */
public final class Failures {
    private static final Pattern CONSTRAINT = Pattern.compile("constraint \"[^\"]*\"|for key '[^']*'$");

    /** The SQLSTATEs whose messages name only tables, columns or the server's condition, and never values. */
    private static final String QUOTES_NO_VALUE = "42P01|42703|42501|42883|42S02|42S22|(08|25|40|53|57)...";

    private Failures() {}

    /**
     * Whether the change just written may be the cause. A sink can also fail because of its disk, its target or an
     * earlier change.
     */
    public static boolean mayBeAboutTheChange(Throwable failure) {
        return failure instanceof RowMismatchException
                || !(failure instanceof WakelineException
                        || failure instanceof IOException
                        || failure instanceof UncheckedIOException);
    }

    /** Like {@link #describe}, but includes the text of the JDK's I/O errors, which never quotes a row. */
    static String describeOfSink(Throwable thrown) {
        if (FullDisk.caused(thrown)) {
            return "No space left on the disk.";
        }
        Throwable io = thrown instanceof UncheckedIOException unchecked ? requireNonNull(unchecked.getCause()) : thrown;
        return io instanceof IOException
                        && Stream.of(io.getStackTrace()).limit(1).anyMatch(Failures::isInJdk)
                ? io.toString()
                : describe(thrown);
    }

    /** Returns the exception's class and where it was thrown or, for a database error, its SQLSTATE and constraint. */
    public static String describe(Throwable thrown) {
        for (Throwable cause : Throwables.getCausalChain(thrown)) {
            if (cause instanceof SQLException refusal && refusal.getSQLState() != null) {
                SQLException first = Objects.requireNonNullElse(refusal.getNextException(), refusal);
                String line =
                        String.valueOf(first.getMessage()).lines().findFirst().orElse("");
                return thrown.getClass().getName() + ": SQLSTATE " + refusal.getSQLState()
                        + (refusal.getSQLState().matches(QUOTES_NO_VALUE)
                                ? ", " + line
                                : CONSTRAINT
                                        .matcher(line)
                                        .results()
                                        .map(name -> ", " + name.group())
                                        .collect(Collectors.joining()));
            }
        }
        return thrown instanceof WakelineException
                ? thrown.toString()
                : thrown.getClass().getName()
                        + Stream.of(thrown.getStackTrace())
                                .filter(frame -> !isInJdk(frame))
                                .findFirst()
                                .map(frame -> " at " + frame)
                                .orElse("");
    }

    private static boolean isInJdk(StackTraceElement frame) {
        return String.valueOf(frame.getModuleName()).startsWith("java.");
    }
}
