package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.Checkpoint;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A named reader's hold on the log. */
public final class Bookmark implements AutoCloseable {

    private final Origin origin;
    private final String name;
    private @Nullable ConsumerHold hold;
    private Optional<Checkpoint> stored;

    public Bookmark(Origin origin, String name) {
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

    public Optional<Checkpoint> stored() {
        return stored;
    }

    /**
     * Stores the checkpoint, and returns whether it changed. Also works after closing, since another thread may close
     * an extraction just before its loop commits.
     */
    boolean store(Checkpoint checkpoint) {
        if (stored.equals(Optional.of(checkpoint))) {
            return false;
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
        return true;
    }

    void reading(OptionalLong transaction) {
        if (hold != null) {
            hold.reading(transaction);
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
