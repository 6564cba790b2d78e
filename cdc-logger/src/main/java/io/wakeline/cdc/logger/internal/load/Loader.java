package io.wakeline.cdc.logger.internal.load;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when the loads of one session run, whatever the source and whether there is a log or not. It belongs to the
 * capture thread. {@link LoadWriter} writes their entries, and {@link ChangeRouter} the stream's changes.
 */
public final class Loader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Loader.class);

    private final CapturedTables tables;
    private final Schedule schedule;
    private final Pace pace;
    private final ChunkedLoads chunked;
    private final WholeLoads whole;
    private final List<Loads> kinds;

    public Loader(
            CapturedTables tables,
            Schedule schedule,
            Pace pace,
            ChunkedLoads chunked,
            WholeLoads whole,
            StoreLoads fromStore) {
        this.tables = tables;
        this.schedule = schedule;
        this.pace = pace;
        this.chunked = chunked;
        this.whole = whole;
        this.kinds = List.of(chunked.isSupported() ? chunked : whole, fromStore);
    }

    /** Plans loads for the tables that, according to the latest survey, need a load and can be loaded. */
    public void plan(Set<TableName> wanted) {
        List<TableName> added = schedule.plan(wanted).stream()
                .filter(table -> !tables.registrations().hasOnlyEvents(table))
                .toList();
        if (!added.isEmpty()) {
            LOG.info("Loading {}", added.size() <= 5 ? added : added.size() + " tables");
        }
        if (wanted.isEmpty()) {
            pace.loadsEnded();
        }
        kinds.forEach(kind -> kind.plan(wanted));
    }

    public boolean isOutstanding() {
        for (Loads kind : kinds) {
            if (kind.isOutstanding()) {
                return true;
            }
        }
        return false;
    }

    /** Whether a load is blocked in a way that a new survey may resolve. */
    public boolean isBlocked() {
        return kinds.stream().anyMatch(Loads::isBlocked);
    }

    public List<LoadStatus> status() {
        return kinds.stream().flatMap(kind -> kind.status().stream()).toList();
    }

    /** Whether {@link #stepWhole} has to be called in place of the stream. */
    public boolean holdsStream() {
        return whole.isRunning();
    }

    public void stepWhole(ChangeWriter writer) {
        whole.step(writer);
    }

    /** Does any load work that is due. Call it between transactions. */
    public void advance() {
        kinds.forEach(Loads::advance);
    }

    /** Releases the source's locks while capture is paused. */
    public void pause() {
        chunked.postpone(table -> true, "capture is paused");
    }

    /** The session has to be closed first. */
    @Override
    public void close() {
        chunked.close();
    }
}
