package io.wakeline.cdc.flink;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.util.FlinkRuntimeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Discovers tables, assigns them to the readers, and advances the job's retention hold as checkpoints complete. Runs in
 * the job manager. All access to the log is on Flink's worker thread.
 */
final class TableAssigner implements SplitEnumerator<TableSplit, AssignerState> {
    private static final Logger LOG = LoggerFactory.getLogger(TableAssigner.class);
    private static final Duration DISCOVERY_INTERVAL = Duration.ofSeconds(5);

    private final SourceSettings settings;
    private final SplitEnumeratorContext<TableSplit> context;
    private final String consumer;
    private final String recipient;
    private final ChangeLog log;
    private final RetentionHold hold;
    private final List<TableName> tables;
    private final List<TableSplit> unassigned;

    /** The tables that the worker thread has created splits for, which may not have reached {@link #add} yet. */
    private final Set<TableName> found = ConcurrentHashMap.newKeySet();

    /**
     * The position at which a restart would resume each split. After a restore, the next checkpoint fills it in again.
     */
    private final Map<String, Position> reached = new HashMap<>();

    private @Nullable Position held;
    private boolean discovered;

    TableAssigner(SourceSettings settings, SplitEnumeratorContext<TableSplit> context, AssignerState state) {
        this.settings = settings;
        this.context = context;
        this.consumer = state.consumer();
        this.recipient = state.recipient();
        this.log = settings.log().open();
        this.hold = new RetentionHold(settings.log(), consumer);
        this.tables = new ArrayList<>(state.tables());
        this.unassigned = new ArrayList<>(state.unassigned());
        found.addAll(tables);
        unassigned.forEach(split -> reached.put(split.splitId(), split.position()));
    }

    @Override
    public void start() {
        LOG.info("Reading {} of the log at {}, as the consumer {}", settings.patterns(), settings.log(), consumer);
        if (!settings.isBounded()) {
            context.callAsync(this::discover, this::add, 0, DISCOVERY_INTERVAL.toMillis());
        } else if (tables.isEmpty()) {
            context.callAsync(this::discover, this::add);
        } else {
            discovered = true;
        }
    }

    @Override
    public void handleSplitRequest(int reader, @Nullable String host) {
        // Readers never request splits.
    }

    @Override
    public void addReader(int reader) {
        if (discovered) {
            assign(reader);
        }
    }

    @Override
    public void addSplitsBack(List<TableSplit> splits, int reader) {
        unassigned.addAll(splits);
    }

    @Override
    public void handleSourceEvent(int reader, SourceEvent event) {
        ((Reached) event).positions().forEach((split, position) -> reached.put(split, Position.parse(position)));
        moveHold();
    }

    @Override
    public AssignerState snapshotState(long checkpoint) {
        return new AssignerState(consumer, recipient, List.copyOf(tables), List.copyOf(unassigned));
    }

    @Override
    public void close() throws IOException {
        hold.close();
    }

    private List<TableSplit> discover() {
        LogState state = settings.log().stateOf(log);
        List<LoggedTable> fresh = settings.tablesOf(state).stream()
                .filter(table -> !found.contains(table.name()))
                .toList();
        List<TableSplit> splits = new StartPlanner(settings, log, recipient).splits(state, fresh);
        splits.forEach(split -> found.add(split.table()));
        return splits;
    }

    private void add(List<TableSplit> splits, @Nullable Throwable failure) {
        throwIf(failure);
        if (discovered && splits.isEmpty()) {
            return;
        }
        discovered = true;
        for (TableSplit split : splits) {
            tables.add(split.table());
            unassigned.add(split);
            reached.put(split.splitId(), split.position());
        }
        // A generated name takes no hold until a checkpoint needs one, so that an ad hoc query leaves nothing behind.
        if (!splits.isEmpty() && (settings.named() || held != null)) {
            moveHold();
        }
        context.registeredReaders().keySet().forEach(this::assign);
    }

    /**
     * Does not wait for the other readers, since in batch mode they may get a slot only after this reader has finished.
     */
    private void assign(int reader) {
        List<TableSplit> share = unassigned.stream()
                .filter(split -> tables.indexOf(split.table()) % context.currentParallelism() == reader)
                .toList();
        if (!share.isEmpty()) {
            context.assignSplits(new SplitsAssignment<>(Map.of(reader, new ArrayList<>(share))));
            unassigned.removeAll(share);
        }
        if (settings.isBounded()) {
            context.signalNoMoreSplits(reader);
        } else {
            context.sendEventToSourceReader(reader, new Assigned());
        }
    }

    private void moveHold() {
        if (settings.isBounded() || reached.isEmpty() || reached.size() < tables.size()) {
            return;
        }
        Position least = Collections.min(reached.values());
        if (!least.equals(held)) {
            held = least;
            context.callAsync(
                    () -> {
                        hold.moveTo(least);
                        return least;
                    },
                    (stored, failure) -> throwIf(failure));
        }
    }

    private static void throwIf(@Nullable Throwable failure) {
        if (failure != null) {
            throw new FlinkRuntimeException(failure.getMessage(), failure);
        }
    }

    /** Tells a reader that it has received its share of the tables, which may be empty. */
    record Assigned() implements SourceEvent {}
}
