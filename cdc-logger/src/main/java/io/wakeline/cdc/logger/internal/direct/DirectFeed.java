package io.wakeline.cdc.logger.internal.direct;

import com.google.common.collect.Streams;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.capture.Capture;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.capture.Preflight;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoads;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceName;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A feed that reads a source through its own capture thread. It delivers a transaction's first entries before the last
 * ones have arrived.
 */
public final class DirectFeed implements Feed {
    /** How many transactions back a consumer can commit. */
    private static final int HISTORY = 100_000;

    private final LogId log;
    private final DirectJournal journal;
    private final Capture capture;
    private final ManifestEntries manifests;
    private final ArrayDeque<DirectJournal.Item> items = new ArrayDeque<>();

    /** The points after the transactions since the last commit. */
    private final ArrayDeque<DirectPoint> history = new ArrayDeque<>();

    private DirectPoint point;
    private Position taken;
    private boolean open;
    private Instant committedAt = Instant.EPOCH;
    private long steps;

    /** The tables of which the open transaction has delivered part of a load. */
    private final Set<TableName> loading = new HashSet<>();

    /** Starts capture. {@code request} is applied before the source is opened. */
    public DirectFeed(
            LogId log, CaptureSettings settings, Checkpoint checkpoint, Path folder, Consumer<LoadRequests> request) {
        this.log = log;
        this.manifests = new ManifestEntries(log);
        this.point = DirectPoint.of(checkpoint, log, manifests);
        this.taken = checkpoint.position().map(Position::endOfTransaction).orElse(Position.endOf(log, 0, 0));
        this.journal = new DirectJournal(
                log,
                point,
                folder,
                settings.source().mayRollBack() ? new HeldTransaction(folder) : null,
                point.sourcePosition() != null || settings.isTemporary());
        journal.request(request);
        this.capture = Capture.direct(settings, journal);
        try {
            capture.start();
        } catch (WakelineException failure) {
            // Once a temporary stream has worked, any failure to open it again is only a longer gap.
            throw settings.isTemporary() && point.sourcePosition() != null && !(failure instanceof RetryableException)
                    ? new RetryableException(String.valueOf(failure.getMessage()), failure)
                    : failure;
        }
        items.addAll(journal.take(Deadline.now()));
    }

    @Override
    public @Nullable LogEntry peek() {
        while (!items.isEmpty()) {
            if (items.peek() instanceof DirectJournal.Item.Entry next) {
                return next.entry();
            }
            DirectJournal.Item item = items.remove();
            if (item instanceof DirectJournal.Item.Boundary boundary) {
                pass(boundary.point());
            } else {
                ((DirectJournal.Item.Listener) item).action().run();
            }
        }
        return null;
    }

    private void pass(DirectPoint next) {
        // A source that starts over has no position until its next commit.
        if (next.sourcePosition() != null) {
            if (next.transaction() > point.transaction() && point.sourcePosition() != null) {
                history.add(point);
                if (history.size() > HISTORY) {
                    history.remove();
                }
            }
            point = next;
        }
        open = false;
        loading.clear();
        steps = 0;
    }

    @Override
    public void advance() {
        DirectJournal.Item.Entry item = (DirectJournal.Item.Entry) items.remove();
        LogEntry entry = item.entry();
        open = true;
        taken = entry.position();
        committedAt = entry.committedAt();
        if ((entry instanceof Change change && change.operation() != Operation.LOAD)
                || (entry instanceof TableNotice cascade && cascade.kind() == TableNotice.Kind.CASCADE)) {
            steps = item.step();
        } else if (!(entry instanceof TableNotice notice) || notice.kind() == TableNotice.Kind.LOADING) {
            loading.add(entry.table());
        }
    }

    @Override
    public void await(Duration timeout) {
        boolean failed = capture.progress().status().state() == LoggerStatus.State.FAILED;
        items.addAll(journal.take(Deadline.after(timeout).orEarlier(Deadline.after(SLICE))));
        if (failed && items.isEmpty()) {
            capture.progress().awaitEnd();
        }
    }

    @Override
    public boolean inTransaction() {
        peek();
        return open;
    }

    @Override
    public Checkpoint checkpoint() {
        return inTransaction()
                ? point.into(committedAt, steps).insideChunks(loading).toCheckpoint(taken, manifests)
                : point.toCheckpoint(taken.endOfTransaction(), manifests);
    }

    @Override
    public Checkpoint checkpointBefore(long transaction) {
        return point.toCheckpoint(Position.endOf(log, taken.epoch(), transaction - 1), manifests);
    }

    /** The source can resume only between transactions, or where this feed stands now. */
    @Override
    public Checkpoint checkpointAt(Position position) {
        if (position.compareTo(taken) >= 0) {
            return checkpoint();
        }
        DirectPoint earlier = Streams.findLast(Stream.concat(history.stream(), Stream.of(point))
                        .filter(each -> each.transaction() <= position.completedTransaction()))
                .orElseThrow(() -> new WakelineException("Direct mode cannot go back to " + position
                        + ". It lies before the last commit, or more than " + HISTORY + " transactions back"));
        return earlier.toCheckpoint(Position.endOf(log, taken.epoch(), earlier.transaction()), manifests);
    }

    @Override
    public SourceName sourceName() {
        return point.manifest().sourceName();
    }

    @Override
    public boolean captures(List<String> fingerprint, TableName table) {
        return Preflight.captures(point.manifest(), fingerprint, table);
    }

    @Override
    public List<LoggedTable> tables() {
        return point.manifest().tables().values();
    }

    @Override
    public BooleanSupplier barrier() {
        long id = capture.progress().requestBarrier();
        return () -> capture.progress().isConfirmed(id);
    }

    @Override
    public List<String> problems() {
        return capture.progress().status().problems();
    }

    @Override
    public Optional<Instant> lastContact() {
        return Optional.of(capture.progress().lastContact());
    }

    @Override
    public OptionalLong retainedBytes() {
        return capture.progress().retainedBytes();
    }

    @Override
    public List<LoadStatus> loads() {
        return capture.progress().status().loads();
    }

    @Override
    public void committed(Checkpoint checkpoint) {
        journal.acknowledge(checkpoint);
        history.removeIf(earlier -> earlier.transaction()
                < checkpoint.position().map(Position::completedTransaction).orElse(0L));
    }

    @Override
    public void requestLoad(LoadCause cause, Map<TableName, Long> tables) {
        LoadRequest request = new LoadRequest(TableLoads.FOR_ALL, cause, tables);
        journal.request(loads -> loads.add(request));
    }

    @Override
    public void cancelLoad(Predicate<TableName> tables) {
        journal.request(loads -> loads.cancel(tables));
    }

    @Override
    public void close() {
        journal.abandon();
        capture.close();
    }
}
