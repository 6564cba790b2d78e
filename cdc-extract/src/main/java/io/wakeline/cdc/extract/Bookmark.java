package io.wakeline.cdc.extract;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.Checkpoint;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A named extraction's hold on the log. */
final class Bookmark implements AutoCloseable {
    private static final Duration DRIFT_INTERVAL = Duration.ofSeconds(1);

    private final Origin origin;
    private Consumer<Checkpoint> onStore = checkpoint -> {};
    private final String name;
    private @Nullable ConsumerHold hold;
    private Optional<Checkpoint> stored;
    private Deadline nextDrift = Deadline.now();

    Bookmark(Origin origin, String name) {
        this.origin = origin;
        this.name = name;
        ConsumerHold taken = origin.hold(name);
        try {
            stored = taken.checkpoint();
        } catch (RuntimeException failure) {
            taken.close();
            throw failure;
        }
        hold = taken;
    }

    void onStore(Consumer<Checkpoint> listener) {
        onStore = listener;
    }

    Optional<Checkpoint> stored() {
        return stored;
    }

    /** Also works once closed, since another thread may close an extraction just before its loop commits. */
    void store(Checkpoint checkpoint) {
        if (stored.equals(Optional.of(checkpoint))) {
            return;
        }
        if (hold != null) {
            hold.store(checkpoint);
        } else {
            try (ConsumerHold again = origin.hold(name)) {
                if (!again.checkpoint().equals(stored)) {
                    throw new WakelineException(
                            "Another consumer named " + name + " has committed since this one closed");
                }
                again.store(checkpoint);
            }
        }
        stored = Optional.of(checkpoint);
        onStore.accept(checkpoint);
    }

    /** Moves over transactions that were filtered out, now and then. */
    void drift(Checkpoint checkpoint) {
        if (nextDrift.passed()) {
            store(checkpoint);
            nextDrift = Deadline.after(DRIFT_INTERVAL);
        }
    }

    @Override
    public void close() {
        if (hold != null) {
            hold.close();
            hold = null;
        }
    }
}
