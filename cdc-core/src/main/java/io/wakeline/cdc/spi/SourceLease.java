package io.wakeline.cdc.spi;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The exclusive right of one process to read one stream of a source. The source revokes the lease when that process
 * dies or has been silent for too long. Methods may be called from any thread and, except for {@link #renew}, throw a
 * {@link RetryableException} if the source is unreachable.
 */
public interface SourceLease extends AutoCloseable {
    /**
     * The state of a stream, as any process can see it.
     *
     * @param holder the location of the process that holds the lease; empty if the lease is free
     * @param retainedBytes how much of its log the source keeps for the stream; empty if it has no such stream
     * @param streaming whether a process is reading the stream
     */
    record Status(Optional<String> holder, OptionalLong retainedBytes, boolean streaming) {}

    /**
     * Acquires the lease if it is free, and then ends whatever the previous holder still has open at the source.
     * Returns whether the lease was acquired.
     */
    boolean tryAcquire();

    /** Acquires the lease like {@link #tryAcquire}, but takes it from its current holder if necessary. */
    void seize();

    /** Renews the lease at the source, and returns whether this process still holds it. Never throws. */
    boolean renew();

    /** Returns how often the lease must be renewed. The lease lasts at least twice this long. */
    Duration renewalInterval();

    /** Queries the source for the stream's status. The caller need not hold the lease. */
    Status status();

    /** Releases the lease and cancels any blocked call. The lease can be acquired again afterwards. */
    @Override
    void close();
}
