package io.wakeline.cdc.extract;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.extract.internal.read.Start;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What every consumer is told: which tables it reads, how it sees them, and where it starts. */
public abstract class ConsumerBuilder<B extends ConsumerBuilder<B>> {
    private final List<ExtractionMap> maps = new ArrayList<>();
    private final List<String> includes = new ArrayList<>();
    private final List<String> excludes = new ArrayList<>();
    private @Nullable Start start;

    ConsumerBuilder() {}

    /**
     * Reads the tables that a map matches, as it describes them. The first map that matches a table applies. With no
     * map and nothing included, every table is read as it was logged.
     */
    public B map(ExtractionMap map) {
        maps.add(map);
        return self();
    }

    /**
     * Reads exactly the tables that these patterns match; maps then only say how. A pattern is tried on the table's name,
     * as in {@code public.ord*}, and on the names of its registration and its map.
     */
    public B include(String... patterns) {
        includes.addAll(List.of(patterns));
        return self();
    }

    /** Leaves out the tables that these patterns match, even if they are included or mapped. */
    public B exclude(String... patterns) {
        excludes.addAll(List.of(patterns));
        return self();
    }

    /**
     * Starts at the oldest change that the log has. That is also the default, except that a new publisher then has a table
     * loaded afresh if its first rows have left the log.
     */
    public B fromOldest() {
        return from(new Start.Oldest());
    }

    /** Starts after all that is committed when the consumer opens. */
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
