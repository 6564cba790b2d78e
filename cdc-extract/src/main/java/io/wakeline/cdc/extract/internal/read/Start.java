package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.Checkpoint;
import java.time.Instant;
import java.util.Optional;

/** Where a consumer begins if it has no checkpoint. */
public sealed interface Start {
    record Oldest() implements Start {}

    record End() implements Start {}

    /**
     * Starts after a position. A consumer that was told to start at a time skips everything before that time, even
     * after a restart.
     */
    record After(Position position, Instant notBefore) implements Start {
        public After(Position position) {
            this(position, Instant.MIN);
        }
    }

    record Time(Instant time) implements Start {}

    /** Resolves "the end" to the current end position. If the log does not exist yet, its end is its beginning. */
    default Start pinnedTo(ChangeLog log) {
        return this instanceof End
                ? log.state().<Start>map(state -> new After(state.end())).orElse(new Oldest())
                : this;
    }

    /** A checkpoint overrides the start. A checkpoint stored before the log existed means the whole log. */
    default Start orResume(Optional<Checkpoint> checkpoint) {
        Start before = this instanceof End && checkpoint.isPresent() ? new Oldest() : this;
        return checkpoint
                .flatMap(Checkpoint::position)
                .<Start>map(position -> new After(
                        position, checkpoint.flatMap(Checkpoint::notBefore).orElse(Instant.MIN)))
                .orElse(before);
    }
}
