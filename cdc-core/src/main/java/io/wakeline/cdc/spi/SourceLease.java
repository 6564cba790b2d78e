package io.wakeline.cdc.spi;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The right to read one stream of a source, which one process has at a time. The source takes it back when that process
 * dies or has been silent for too long. Each method throws a {@link RetryableException} if the source is out of reach, and
 * any thread may call it.
 */
public interface SourceLease extends AutoCloseable {
    /**
     * What anybody can see of a stream.
     *
     * @param holder where the process is that has the lease; empty if none has
     * @param retainedBytes how much of its log the source keeps for the stream; empty if it has no such stream
     * @param streaming whether somebody is reading it
     */
    record Status(Optional<String> holder, OptionalLong retainedBytes, boolean streaming) {}

    /** Takes it if it is free, and then ends whatever its last holder still has open at the source. */
    boolean tryAcquire();

    /** The same, but takes it from its holder if need be. */
    void seize();

    /** Asks the source whether it is still held, which also keeps it. Never throws. */
    boolean renew();

    /** How often it has to be renewed. It lasts at least twice as long. */
    Duration renewalInterval();

    /** Asks the source, and needs no lease. */
    Status status();

    /** Gives it up, and breaks a call that blocks. It can be acquired again. */
    @Override
    void close();
}
