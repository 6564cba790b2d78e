package io.wakeline.cdc.internal;

import com.google.common.util.concurrent.Monitor;
import io.wakeline.cdc.spi.Deadline;
import java.util.function.BooleanSupplier;

/** A lock for state that threads share. Releasing it wakes the threads that wait for a condition which now holds. */
public final class Guarded {
    private final Monitor monitor = new Monitor();

    /** The held lock. Closing it releases the lock. */
    public interface Held extends AutoCloseable {
        @Override
        void close();
    }

    public Held enter() {
        monitor.enter();
        return monitor::leave;
    }

    /**
     * Waits until the condition holds or the time is up, and returns whether it holds. The condition may be evaluated
     * on any thread.
     */
    public boolean await(Deadline deadline, BooleanSupplier condition) {
        try (Held held = enter()) {
            return condition.getAsBoolean() || monitor.waitFor(monitor.newGuard(condition), deadline.left());
        } catch (InterruptedException interrupted) {
            throw Threads.interrupted(interrupted);
        }
    }
}
