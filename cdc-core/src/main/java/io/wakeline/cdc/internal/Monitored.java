package io.wakeline.cdc.internal;

import io.wakeline.cdc.WakelineException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Waiting on a condition that is guarded by an object's monitor. */
public final class Monitored {
    private Monitored() {}

    public static void sleep(Deadline deadline) {
        await(new Object(), deadline, () -> false);
    }

    /** Waits until the condition holds or the time is up, and returns whether it holds. It is tested under the lock. */
    public static boolean await(Object lock, Deadline deadline, BooleanSupplier condition) {
        synchronized (lock) {
            while (!condition.getAsBoolean()) {
                long nanos = deadline.nanosLeft();
                if (nanos <= 0) {
                    return false;
                }
                try {
                    TimeUnit.NANOSECONDS.timedWait(lock, nanos);
                } catch (InterruptedException interrupted) {
                    Thread.currentThread().interrupt();
                    throw new WakelineException("Interrupted while waiting", interrupted);
                }
            }
            return true;
        }
    }
}
