package io.wakeline.cdc.flink;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.jspecify.annotations.Nullable;

/** One parallel reader. It emits its tables' changes as one stream in commit order, so they share a position and a watermark. */
final class TableReader<T> implements SourceReader<T, TableSplit> {
    private final SourceSettings settings;
    private final ChangeMapper<T> mapper;
    private final SourceReaderContext context;
    private final EventClock clock;
    private final Map<TableName, TableSplit> splits = new HashMap<>();
    private final NavigableMap<Long, Reached> checkpoints = new TreeMap<>();
    private CompletableFuture<Void> assigned = new CompletableFuture<>();
    private boolean hasItsShare;
    private @Nullable Fetcher fetcher;
    private Fetcher.@Nullable Batch batch;
    private Iterator<LogEntry> entries = Collections.emptyIterator();

    /** The position up to which the fetcher's entries have been emitted. A split may start later than this. */
    private @Nullable Position position;

    TableReader(SourceSettings settings, ChangeMapper<T> mapper, SourceReaderContext context) {
        this.settings = settings;
        this.mapper = mapper;
        this.context = context;
        this.clock = new EventClock(settings.idleTimeout());
    }

    @Override
    public void start() {
        // Fetching starts with the first poll after the tables are assigned.
    }

    @Override
    public void addSplits(List<TableSplit> added) {
        close();
        added.forEach(split -> splits.put(split.table(), split));
        assigned.complete(null);
    }

    @Override
    public void notifyNoMoreSplits() {
        hasItsShare = true;
        assigned.complete(null);
    }

    @Override
    public void handleSourceEvents(SourceEvent itsShare) {
        notifyNoMoreSplits();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws IOException {
        // Wait for the assignment even with restored splits. If reading failed before the assignment arrived,
        // Flink would report the undelivered assignment and hide the real cause.
        if (!hasItsShare || splits.isEmpty()) {
            return withoutTables(output);
        } else if (fetcher == null) {
            fetcher = new Fetcher(settings.log(), List.copyOf(splits.values()));
        }
        if (batch == null) {
            batch = fetcher.poll();
            if (batch == null) {
                return InputStatus.NOTHING_AVAILABLE;
            }
            entries = batch.entries().iterator();
        }
        if (entries.hasNext()) {
            emit(entries.next(), output);
        } else {
            position = batch.reached();
            clock.tick(batch.time(), output);
            batch = null;
            long complete = position.completedTransaction();
            splits.values().removeIf(split -> split.phase() == TableSplit.Phase.LIVE && complete >= split.stopAfter());
        }
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        // Closing a fetcher for new splits ends this wait too.
        return fetcher != null && !splits.isEmpty() ? fetcher.available() : assigned;
    }

    @Override
    public List<TableSplit> snapshotState(long checkpoint) {
        settle();
        checkpoints.put(
                checkpoint,
                new Reached(splits.values().stream()
                        .collect(Collectors.toMap(
                                TableSplit::splitId, split -> split.position().toString()))));
        return List.copyOf(splits.values());
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) {
        Reached reached = checkpoints.get(checkpoint);
        checkpoints.headMap(checkpoint, true).clear();
        if (reached != null) {
            context.sendSourceEventToCoordinator(reached);
        }
    }

    @Override
    public void notifyCheckpointAborted(long checkpoint) {
        checkpoints.remove(checkpoint);
    }

    @Override
    public void pauseOrResumeSplits(Collection<String> paused, Collection<String> resumed) {
        // Nothing to pause: none of this reader's tables can run ahead of another.
    }

    /** Also called when splits are added. The next poll then resumes fetching from the current position. */
    @Override
    public void close() {
        settle();
        if (fetcher != null) {
            fetcher.close();
        }
        fetcher = null;
        batch = null;
        position = null;
    }

    private void settle() {
        Position reached = position;
        if (reached != null) {
            splits.replaceAll((table, split) -> split.at(reached));
        }
    }

    /** Holds back the watermark until the tables are assigned, since this reader may still get one. */
    private InputStatus withoutTables(ReaderOutput<T> output) {
        if (hasItsShare && settings.isBounded()) {
            return InputStatus.END_OF_INPUT;
        } else if (hasItsShare) {
            output.markIdle();
        }
        assigned = assigned.isDone() ? new CompletableFuture<>() : assigned;
        return InputStatus.NOTHING_AVAILABLE;
    }

    private void emit(LogEntry entry, ReaderOutput<T> output) {
        TableSplit split = splits.get(entry.table());
        if (split != null && split.phase() == TableSplit.Phase.LIVE && entry.transaction() > split.stopAfter()) {
            splits.remove(entry.table());
        } else if (split != null && entry.position().compareTo(split.position()) > 0) {
            TableSplit.Phase next = ChangelogRules.after(entry, split);
            if (entry instanceof Change change && ChangelogRules.isEmitted(change, split)) {
                Instant time = clock.timeOf(change);
                mapper.map(change, time, record -> output.collect(record, time.toEpochMilli()));
            } else if (entry instanceof TableNotice && next != TableSplit.Phase.AWAITING_LOAD) {
                mapper.alter(entry.schema());
            }
            if (next != split.phase()) {
                splits.put(entry.table(), split.in(next));
            }
        }
        position = entry.position();
    }
}
