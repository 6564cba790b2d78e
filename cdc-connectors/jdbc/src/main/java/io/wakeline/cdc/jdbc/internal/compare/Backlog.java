package io.wakeline.cdc.jdbc.internal.compare;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.InstanceView;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Snapshot;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableSink;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** The log entries that the target has not applied yet, during a comparison. */
public final class Backlog implements Closeable {
    private static final Duration POLL = Duration.ofMillis(50);

    /** How long beyond its flush latency an instance may go without a commit before it counts as stuck. */
    private static final Duration STALL_TIMEOUT = Duration.ofMinutes(1);

    private static final Set<Snapshot.State> WORKING = Set.of(Snapshot.State.STARTING, Snapshot.State.RUNNING);

    private final ChangeLog log;
    private final String instance;
    private final CopyReader target;
    private final Duration stallTimeout;
    private boolean stuck;

    public Backlog(ChangeLog log, String instance, TableSink.Scannable sink, Duration flushLatency) throws IOException {
        this.stallTimeout = STALL_TIMEOUT.plus(
                Comparators.max(flushLatency, CommitTiming.of(sink).flushLatency()));
        this.log = log;
        this.instance = instance;
        this.target = sink.reader(new SinkContext(state().id(), instance, log.instanceDirectory(instance)));
    }

    public CopyReader target() {
        return target;
    }

    @Override
    public void close() throws IOException {
        target.close();
    }

    public LogState state() {
        return log.state().orElseThrow(() -> new WakelineException("There is no log in " + log.directory() + " yet"));
    }

    public InstanceView recordedView() throws IOException {
        return InstanceView.recorded(log, instance, applied());
    }

    /** The target's checkpoint as it is now. */
    Position applied() throws IOException {
        return target.checkpoint().position().orElse(state().endOf(0));
    }

    Set<TableName> lackingLoads() {
        return InstanceView.lackingLoads(log, instance);
    }

    /** Whether a load of the table for this instance is requested, in progress, or not fully applied yet. */
    boolean awaitsLoad(Position applied, LoggedTable table) {
        return table.loads().requests().containsKey(instance) || isLoadedSince(applied, table);
    }

    /** Checks the log's state for loads, since an unnamed reader does not see a load that is for one instance only. */
    boolean hadNoLoadSince(Position applied, TableName name) {
        return state().tables().stream().noneMatch(table -> table.name().equals(name) && isLoadedSince(applied, table));
    }

    private boolean isLoadedSince(Position applied, LoggedTable table) {
        return table.load().filter(load -> load.audience().includes(instance)).isPresent()
                || table.loads().lastReaching(instance) > applied.completedTransaction();
    }

    /**
     * Waits for the logger to catch up, if one runs. Its failures are ignored here, and reported later for each table.
     */
    public void awaitLogger() {
        try {
            log.awaitCaughtUp(Duration.ofHours(1));
        } catch (WakelineException behind) {
            LoggerFactory.getLogger(Comparison.class).debug("The logger has not caught up", behind);
        }
    }

    /** Waits until the target has applied the whole log. Returns false if the instance is stopped or stuck. */
    boolean awaitInstance() throws IOException {
        long end = state().lastTransaction();
        long reached = -1;
        for (Deadline giveUp = Deadline.after(stallTimeout); !stuck; LockSupport.parkNanos(POLL.toNanos())) {
            long now = applied().completedTransaction();
            if (now >= end) {
                return true;
            }
            giveUp = now > reached ? Deadline.after(stallTimeout) : giveUp;
            reached = now;
            stuck = !isWorking() || giveUp.passed() || Thread.currentThread().isInterrupted();
        }
        return false;
    }

    /** The entries of these tables after a position. */
    void read(Position after, String tables, Consumer<LogEntry> each) {
        try (Extraction entries = Extraction.builder(log)
                .include(tables)
                .acceptCascades()
                .after(after)
                .onNotice(each::accept)
                .batch()) {
            entries.forEach(each);
        }
    }

    private boolean isWorking() {
        return Monitor.builder(log.directory()).snapshot().instances().stream()
                .anyMatch(each -> each.name().equals(instance)
                        && WORKING.contains(each.activity().state()));
    }
}
