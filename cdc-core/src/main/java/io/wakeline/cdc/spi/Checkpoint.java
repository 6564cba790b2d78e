package io.wakeline.cdc.spi;

import com.google.common.base.Splitter;
import io.wakeline.cdc.Position;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's progress: a position, and the state that must be stored together with it. A sink stores the text from
 * {@link #toString}, and can treat it as opaque. The text is ASCII and, if there is any state, grows with the number of
 * tables. {@link CheckpointParts} lets a sink write only the parts that have changed.
 *
 * <pre>
 * (start | position[:source in Base64[:notBefore time]]) ('|' [owner ':'] {@link StateEntries})*
 * </pre>
 */
public final class Checkpoint {
    /** The checkpoint of a consumer to which nothing has been delivered. */
    public static final Checkpoint START = new Checkpoint(null, new byte[0], null, Map.of());

    /** The component that a section of the state belongs to. */
    public enum Owner {
        /**
         * The {@link InstanceState} of an instance that has no directory. In format 2 this was the only owner, so
         * checkpoints of that format omit its name.
         */
        INSTANCE,
        /** In direct mode, the information about the source's tables that a log would otherwise hold. */
        SOURCE,
        /** The schemas that a {@link TableSink}'s tables have. */
        TABLE_SINK,
        /** Which source tables make up each of a {@link TableSink}'s merged tables and histories. */
        MAPS,
        /** The columns that a file sink has last written for each table. */
        FILES
    }

    private final @Nullable Position position;
    private final byte[] source;
    private final @Nullable Instant notBefore;
    private final Map<Owner, StateEntries> state;

    private Checkpoint(
            @Nullable Position position, byte[] source, @Nullable Instant notBefore, Map<Owner, StateEntries> state) {
        this.position = position;
        this.source = source;
        this.notBefore = notBefore;
        this.state = state;
    }

    /** Returns a checkpoint that covers everything up to and including this position. */
    public static Checkpoint at(Position position) {
        return new Checkpoint(position, START.source, null, Map.of());
    }

    /** Returns a checkpoint that also holds the source's own position, which direct mode needs in order to resume. */
    public static Checkpoint at(Position position, byte[] source) {
        return new Checkpoint(position, source.clone(), null, Map.of());
    }

    /** Returns a checkpoint for a consumer that starts at a time which the log has not reached yet. */
    public static Checkpoint at(Position position, Instant notBefore) {
        return new Checkpoint(position, START.source, notBefore, Map.of());
    }

    /** Parses the text from {@link #toString}, as stored by a sink. */
    public static Checkpoint parse(String text) {
        List<String> sections = Splitter.on('|').splitToList(text);
        String[] place = sections.get(0).split(":", 3);
        Checkpoint checkpoint = new Checkpoint(
                sections.get(0).equals(START.toString()) ? null : Position.parse(place[0]),
                place.length > 1 ? Base64.getDecoder().decode(place[1]) : START.source,
                place.length > 2 ? Instant.parse(place[2]) : null,
                Map.of());
        for (String section : sections.subList(1, sections.size())) {
            int colon = section.indexOf(':');
            checkpoint = checkpoint.withState(
                    colon < 0 ? Owner.INSTANCE : Owner.valueOf(section.substring(0, colon)),
                    StateEntries.parse(section.substring(colon + 1)));
        }
        return checkpoint;
    }

    /** Returns the position, or empty for {@link #START}. */
    public Optional<Position> position() {
        return Optional.ofNullable(position);
    }

    /** Returns the source's own position. The array is empty except in direct mode. */
    public byte[] source() {
        return source.clone();
    }

    /**
     * Returns the consumer's start time, before which nothing is delivered. Present only until the log has reached that
     * time.
     */
    public Optional<Instant> notBefore() {
        return Optional.ofNullable(notBefore);
    }

    /** Returns the owner's state, or {@link StateEntries#EMPTY} if it has none. */
    public StateEntries state(Owner owner) {
        return state.getOrDefault(owner, StateEntries.EMPTY);
    }

    /** Returns a copy of this checkpoint with the owner's state replaced by these entries. */
    public Checkpoint withState(Owner owner, StateEntries entries) {
        Map<Owner, StateEntries> next = new EnumMap<>(Owner.class);
        next.putAll(state);
        next.compute(owner, (same, old) -> entries.keys().isEmpty() ? null : entries);
        return new Checkpoint(position, source, notBefore, next);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Checkpoint that
                && Objects.equals(position, that.position)
                && Arrays.equals(source, that.source)
                && Objects.equals(notBefore, that.notBefore)
                && state.equals(that.state);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(position);
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder(withoutState());
        state.forEach(
                (owner, entries) -> text.append('|').append(owner).append(':').append(entries.toText()));
        return text.toString();
    }

    boolean hasState() {
        return !state.isEmpty();
    }

    String withoutState() {
        return position == null
                ? "start"
                : position
                        + (source.length == 0 && notBefore == null
                                ? ""
                                : ":" + Base64.getEncoder().encodeToString(source))
                        + (notBefore == null ? "" : ":" + notBefore);
    }
}
