package io.wakeline.cdc.spi;

import io.wakeline.cdc.Position;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far a consumer has come. A sink stores {@link #toString}, and need not look inside. It is ASCII, and short, except in
 * direct mode, where it also carries the source's position and state.
 */
public final class Checkpoint {
    /** Nothing has been delivered. */
    public static final Checkpoint START = new Checkpoint(null, new byte[0]);

    private final @Nullable Position position;
    private final byte[] source;

    private Checkpoint(@Nullable Position position, byte[] source) {
        this.position = position;
        this.source = source;
    }

    /** All up to and including this position has been delivered. */
    public static Checkpoint at(Position position) {
        return new Checkpoint(position, START.source);
    }

    /** The same, with what direct mode needs to resume there. */
    public static Checkpoint at(Position position, byte[] source) {
        return new Checkpoint(position, source.clone());
    }

    public static Checkpoint parse(String text) {
        String[] parts = (text + ":").split(":", 3);
        return text.equals(START.toString())
                ? START
                : at(Position.parse(parts[0]), Base64.getDecoder().decode(parts[1]));
    }

    /** Empty for {@link #START}. */
    public Optional<Position> position() {
        return Optional.ofNullable(position);
    }

    /** No bytes, except in direct mode. */
    public byte[] source() {
        return source.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Checkpoint that
                && Objects.equals(position, that.position)
                && Arrays.equals(source, that.source);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(position);
    }

    @Override
    public String toString() {
        return position == null
                ? "start"
                : position
                        + (source.length == 0 ? "" : ":" + Base64.getEncoder().encodeToString(source));
    }
}
