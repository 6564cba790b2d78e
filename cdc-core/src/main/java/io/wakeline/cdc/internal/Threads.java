package io.wakeline.cdc.internal;

import com.google.common.util.concurrent.Uninterruptibles;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Deadline;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts and ends the library's threads. */
public final class Threads {
    private static final ThreadLocal<@Nullable Thread> MASTER = new ThreadLocal<>();

    private Threads() {}

    /**
     * Records that {@code master} waits for the current thread before it ends, so the current thread must not wait for
     * it.
     */
    public static void workFor(Thread master) {
        MASTER.set(master);
    }

    public static Thread create(String name, Runnable work) {
        return new Thread(work, "wakeline-" + name);
    }

    /**
     * Waits for a thread to end, ignoring interrupts, and returns whether it has. A thread never waits for itself, or
     * for one that it works for.
     */
    public static boolean awaitEnd(Thread thread, Deadline deadline) {
        if (isOrWorksFor(thread)) {
            return true;
        }
        Uninterruptibles.joinUninterruptibly(thread, deadline.left());
        return !thread.isAlive();
    }

    public static void sleep(Deadline deadline) {
        try {
            TimeUnit.NANOSECONDS.sleep(deadline.nanosLeft());
        } catch (InterruptedException interrupted) {
            throw interrupted(interrupted);
        }
    }

    /** Restores the thread's interrupt flag, and returns the exception that the interrupted wait should throw. */
    static WakelineException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new WakelineException("Interrupted while waiting", cause);
    }

    /** Returns whether a failure was caused by an interrupt of its thread. */
    public static boolean isInterruption(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(10)
                .anyMatch(cause -> cause instanceof InterruptedException
                        || cause instanceof InterruptedIOException
                        || cause instanceof ClosedByInterruptException);
    }

    /** Converts a background thread's failure to the exception that waiting methods will throw. */
    public static WakelineException failure(String who, Throwable cause) {
        return cause instanceof WakelineException known
                ? known
                : new WakelineException(who + " failed: " + cause, cause);
    }

    public static boolean isOrWorksFor(Thread thread) {
        return thread.equals(Thread.currentThread()) || thread.equals(MASTER.get());
    }
}
