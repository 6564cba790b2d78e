package io.wakeline.cdc.spi;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One of a batch's changes has failed, and the sink cannot tell which. The publisher aborts, and delivers the batch again with
 * {@link ChangeSink.Batching#writeAlone}. If it is thrown then too, the instance stops with its cause.
 */
public final class BatchRefusedException extends WakelineException {
    private final transient @Nullable Position first;

    /** Any change since the last commit may be at fault. */
    public BatchRefusedException(Throwable cause) {
        this(null, cause);
    }

    /** The batch reaches from this position to the last change that was written. */
    public BatchRefusedException(@Nullable Position first, Throwable cause) {
        super("The target has refused a batch of changes", cause);
        this.first = first;
    }

    /** Empty if the batch is all since the last commit. */
    public Optional<Position> first() {
        return Optional.ofNullable(first);
    }
}
