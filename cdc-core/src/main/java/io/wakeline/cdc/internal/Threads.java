package io.wakeline.cdc.internal;

import io.wakeline.cdc.WakelineException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Starts and ends the library's threads. */
public final class Threads {
    private Threads() {}

    public static Thread create(String name, Runnable work) {
        return new Thread(work, "wakeline-" + name);
    }

    /** Waits for a thread to end, through any interrupt, and returns whether it has. A thread never waits for itself. */
    public static boolean join(Thread thread, Deadline deadline) {
        if (thread.equals(Thread.currentThread())) {
            return true;
        }
        boolean interrupted = false;
        while (thread.isAlive() && !deadline.passed()) {
            try {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline.nanosLeft());
            } catch (InterruptedException later) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return !thread.isAlive();
    }

    /** Whether a failure only says that its thread was interrupted. */
    public static boolean isInterruption(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(10)
                .anyMatch(cause -> cause instanceof InterruptedException
                        || cause instanceof InterruptedIOException
                        || cause instanceof ClosedByInterruptException);
    }

    /** What a background thread died of, as the exception that waits will throw. */
    public static WakelineException failure(String who, Throwable cause) {
        return cause instanceof WakelineException known
                ? known
                : new WakelineException(who + " failed: " + cause, cause);
    }
}
