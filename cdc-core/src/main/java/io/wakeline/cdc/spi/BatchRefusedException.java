package io.wakeline.cdc.spi;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Thrown by a sink when a batch fails and the sink cannot tell which change caused the failure. The publisher aborts,
 * and delivers the batch again one change at a time with {@link ChangeSink.Batching#writeAlone}. If this exception is
 * thrown again then, the instance stops and reports the exception's cause.
 */
public final class BatchRefusedException extends WakelineException {
    private final transient @Nullable Position first;

    /** Creates an exception for a failure that any change since the last commit may have caused. */
    public BatchRefusedException(Throwable cause) {
        this(null, cause);
    }

    /** Creates an exception for the batch that runs from position {@code first} to the last change written. */
    public BatchRefusedException(@Nullable Position first, Throwable cause) {
        super("The target has refused a batch of changes", cause);
        this.first = first;
    }

    /** Returns the position where the batch starts, or empty if it covers all changes since the last commit. */
    public Optional<Position> first() {
        return Optional.ofNullable(first);
    }
}
