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

/** Words what a user's code has thrown, for a message. Its own text may quote a row, so that stays in the cause. */
public final class Failures {
    private static final Pattern CONSTRAINT = Pattern.compile("constraint \"[^\"]*\"|for key '[^']*'$");

    /** The states whose text names only tables, columns or the server's condition. */
    private static final String QUOTES_NO_VALUE = "42P01|42703|42501|42883|42S02|42S22|(08|25|40|53|57)...";

    private Failures() {}

    /** A sink may also fail because of its disk, its target or an earlier change, whichever change it was just given. */
    public static boolean mayBeAboutTheChange(Throwable failure) {
        return failure instanceof RowMismatchException
                || !(failure instanceof WakelineException
                        || failure instanceof IOException
                        || failure instanceof UncheckedIOException);
    }

    /** A sink also fails on its files and connections, and the JDK's text about those quotes no row. */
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

    /** Its class, and where it was thrown. Of a database's refusal, its SQLSTATE and constraint. */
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
