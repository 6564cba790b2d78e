package io.wakeline.cdc.extract;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.extract.internal.read.Start;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings common to all consumers: which tables to read, how to map them, and where to start. */
public abstract class ConsumerBuilder<B extends ConsumerBuilder<B>> {
    private final List<ExtractionMap> maps = new ArrayList<>();
    private final List<String> includes = new ArrayList<>();
    private final List<String> excludes = new ArrayList<>();
    private @Nullable Start start;

    ConsumerBuilder() {}

    /**
     * Reads the tables that a map matches, in the form that the map describes. If several maps match a table, the first
     * applies. With no maps and no includes, every table is read as it was logged.
     */
    public B map(ExtractionMap map) {
        maps.add(map);
        return self();
    }

    /**
     * Reads only the tables that match these patterns. Maps then shape the tables but no longer select them. A pattern
     * is matched against the table's name, as in {@code public.ord*}, and against the names of its registration and its
     * map.
     */
    public B include(String... patterns) {
        includes.addAll(List.of(patterns));
        return self();
    }

    /** Omits the tables that match these patterns, even if they are included or mapped. */
    public B exclude(String... patterns) {
        excludes.addAll(List.of(patterns));
        return self();
    }

    /**
     * Starts at the oldest change in the log. This is also the default, with one difference: by default, a new
     * publisher requests a reload of any table whose initial load is no longer in the log.
     */
    public B fromOldest() {
        return from(new Start.Oldest());
    }

    /** Starts after everything that is already committed when the consumer opens. */
    public B fromEnd() {
        return from(new Start.End());
    }

    /** Starts with the change after this position. */
    public B after(Position position) {
        return from(new Start.After(position));
    }

    /** Starts at the first transaction that committed at this time or later. */
    public B from(Instant time) {
        return from(new Start.Time(time));
    }

    private B from(Start point) {
        start = point;
        return self();
    }

    abstract B self();

    Selection selection() {
        return new Selection(maps).plus(includes, excludes);
    }

    Start startPoint() {
        return start == null ? new Start.Oldest() : start;
    }

    boolean isToldToStart() {
        return start != null;
    }
}
