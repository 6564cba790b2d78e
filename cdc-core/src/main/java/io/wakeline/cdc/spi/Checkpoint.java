package io.wakeline.cdc.spi;

import io.wakeline.cdc.Position;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How far a consumer has come. A sink stores {@link #toString}, which is ASCII, and need not look inside. */
public final class Checkpoint {
    /** Nothing has been delivered. */
    public static final Checkpoint START = new Checkpoint(null);

    private final @Nullable Position position;

    private Checkpoint(@Nullable Position position) {
        this.position = position;
    }

    /** All up to and including this position has been delivered. */
    public static Checkpoint at(Position position) {
        return new Checkpoint(position);
    }

    public static Checkpoint parse(String text) {
        return text.equals(START.toString()) ? START : at(Position.parse(text));
    }

    /** Empty for {@link #START}. */
    public Optional<Position> position() {
        return Optional.ofNullable(position);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Checkpoint that && Objects.equals(position, that.position);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(position);
    }

    @Override
    public String toString() {
        return position == null ? "start" : position.toString();
    }
}
