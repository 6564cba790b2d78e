package io.wakeline.cdc.spi;

import io.wakeline.cdc.Position;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How far a consumer has come. A sink stores {@link #toString}, and need not look inside. It is ASCII, and short, except in
 * direct mode, where it also carries the source's position and state. With no directory, it carries the instance's files too.
 *
 * <pre>
 * (start | position[:source in Base64[:time before which nothing is delivered]]) ['|' files in Base64]
 * </pre>
 */
public final class Checkpoint {
    /** Nothing has been delivered. */
    public static final Checkpoint START = new Checkpoint(null, new byte[0], null, "");

    private final @Nullable Position position;
    private final byte[] source;
    private final @Nullable Instant notBefore;
    private final String files;

    private Checkpoint(@Nullable Position position, byte[] source, @Nullable Instant notBefore, String files) {
        this.files = files;
        this.position = position;
        this.source = source;
        this.notBefore = notBefore;
    }

    /** All up to and including this position has been delivered. */
    public static Checkpoint at(Position position) {
        return new Checkpoint(position, START.source, null, "");
    }

    /** The same, with what direct mode needs to resume there. */
    public static Checkpoint at(Position position, byte[] source) {
        return new Checkpoint(position, source.clone(), null, "");
    }

    /** The same, for a consumer that starts at a time which the log has yet to reach. */
    public static Checkpoint at(Position position, Instant notBefore) {
        return new Checkpoint(position, START.source, notBefore, "");
    }

    /** Reads the text that {@link #toString} gives, as a sink has stored it. */
    public static Checkpoint parse(String text) {
        String[] halves = text.split("\\|", 2);
        String[] parts = halves[0].split(":", 3);
        return new Checkpoint(
                halves[0].equals(START.toString()) ? null : Position.parse(parts[0]),
                parts.length > 1 ? Base64.getDecoder().decode(parts[1]) : START.source,
                parts.length > 2 ? Instant.parse(parts[2]) : null,
                halves.length > 1 ? halves[1] : "");
    }

    /** The same place, with what an instance that has no directory would keep there. */
    public Checkpoint withFiles(byte[] archive) {
        return new Checkpoint(position, source, notBefore, Base64.getEncoder().encodeToString(archive));
    }

    /** No bytes, except with no directory. */
    public byte[] files() {
        return Base64.getDecoder().decode(files);
    }

    /** Empty for {@link #START}. */
    public Optional<Position> position() {
        return Optional.ofNullable(position);
    }

    /** No bytes, except in direct mode. */
    public byte[] source() {
        return source.clone();
    }

    /** The time that the consumer starts at, until the log has reached it. */
    public Optional<Instant> notBefore() {
        return Optional.ofNullable(notBefore);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Checkpoint that
                && Objects.equals(position, that.position)
                && Arrays.equals(source, that.source)
                && Objects.equals(notBefore, that.notBefore)
                && files.equals(that.files);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(position);
    }

    @Override
    public String toString() {
        return files.isEmpty() ? place() : place() + "|" + files;
    }

    private String place() {
        return position == null
                ? "start"
                : position
                        + (source.length == 0 && notBefore == null
                                ? ""
                                : ":" + Base64.getEncoder().encodeToString(source))
                        + (notBefore == null ? "" : ":" + notBefore);
    }
}
