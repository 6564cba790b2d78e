package io.wakeline.cdc.internal.status;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What the thread of a logger or an instance shares with other threads: its state, its failure, and the barriers that
 * callers wait for.
 *
 * @param <S> its states
 */
public abstract class StageProgress<S extends Enum<S>> {
    /** Guards this class's state, and any state that a subclass adds. */
    protected final Guarded lock = new Guarded();

    private final S stopped;
    private final S failed;
    private final AtomicLong requestedBarrier = new AtomicLong();
    private long confirmedBarrier;
    private S state;
    private @Nullable WakelineException error;
    private volatile boolean stopping;

    protected StageProgress(S starting, S stopped, S failed) {
        this.state = starting;
        this.stopped = stopped;
        this.failed = failed;
    }

    public void enter(S now, @Nullable WakelineException cause) {
        try (Guarded.Held held = lock.enter()) {
            state = now;
            error = cause;
        }
    }

    public long requestBarrier() {
        return requestedBarrier.incrementAndGet();
    }

    /** Returns the id of the most recently requested barrier. */
    public long requestedBarrier() {
        return requestedBarrier.get();
    }

    public void confirmBarrier(long barrier) {
        try (Guarded.Held held = lock.enter()) {
            confirmedBarrier = barrier;
        }
    }

    public boolean isConfirmed(long barrier) {
        try (Guarded.Held held = lock.enter()) {
            return confirmedBarrier >= barrier;
        }
    }

    /** Waits until the stage has ended. Throws the stage's failure, if it has failed. */
    public void awaitEnd() {
        await(Deadline.never(), this::hasEnded);
    }

    public void stop() {
        try (Guarded.Held held = lock.enter()) {
            stopping = true;
        }
    }

    public boolean isStopping() {
        return stopping;
    }

    /** Waits for this duration, or until the stage is asked to stop. */
    public void pause(Duration duration) {
        lock.await(Deadline.after(duration), this::isStopping);
    }

    /**
     * Requests a barrier, and returns whether it was confirmed in time. Throws the stage's failure, if it has failed.
     */
    protected boolean awaitBarrier(Duration timeout) {
        long barrier = requestBarrier();
        await(Deadline.after(timeout), () -> confirmedBarrier >= barrier || hasEnded());
        return isConfirmed(barrier);
    }

    /** Waits until the condition holds or the deadline passes. Throws the stage's failure, if it has failed. */
    protected void await(Deadline deadline, BooleanSupplier condition) {
        try (Guarded.Held held = lock.enter()) {
            lock.await(deadline, condition);
            if (state == failed) {
                throw requireNonNull(error);
            }
        }
    }

    // Callers of the methods below must hold the lock.

    protected S state() {
        return state;
    }

    protected Optional<WakelineException> error() {
        return Optional.ofNullable(error);
    }

    protected boolean hasEnded() {
        return state == stopped || state == failed;
    }
}
