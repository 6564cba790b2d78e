package io.wakeline.cdc.extract;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.capture.Capture;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.capture.Preflight;
import io.wakeline.cdc.logger.internal.direct.DirectJournal;
import io.wakeline.cdc.logger.internal.direct.DirectPoint;
import io.wakeline.cdc.spi.Checkpoint;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Feeds from a source through a capture thread of its own. A transaction's first entries come before its last have arrived. */
final class DirectFeed implements Feed {
    private final LogId log;
    private final DirectJournal journal;
    private final Capture capture;
    private final ArrayDeque<Object> items = new ArrayDeque<>();
    private DirectPoint point;
    private Position taken;
    private boolean open;
    private Instant committedAt = Instant.EPOCH;
    /** The changes taken of the open transaction. A load does not count, since it starts over. */
    private long changes;

    private boolean loading;

    DirectFeed(LogId log, CaptureSettings settings, Checkpoint checkpoint, InstanceFolder folder) {
        this.log = log;
        this.point = DirectPoint.of(checkpoint, log);
        this.taken = checkpoint.position().map(Position::endOfTransaction).orElse(Position.endOf(log, 0, 0));
        this.journal = new DirectJournal(log, point, settings.source().mayRollBack() ? folder.path() : null);
        if (folder.loadRequests().contains(InstanceFolder.ALL)) {
            journal.requestLoadOfAll();
        }
        this.capture = Capture.direct(settings, journal);
        capture.start();
        items.addAll(journal.take(Deadline.now()));
    }

    @Override
    public @Nullable LogEntry peek() {
        while (!items.isEmpty() && !(items.peek() instanceof LogEntry)) {
            Object item = items.remove();
            if (item instanceof DirectJournal.Boundary boundary) {
                // A source that starts over has no position until its next commit.
                point = boundary.point().sourcePosition() == null ? point : boundary.point();
                open = false;
                loading = false;
                changes = 0;
            } else {
                ((Runnable) item).run();
            }
        }
        return (LogEntry) items.peek();
    }

    @Override
    public void advance() {
        LogEntry entry = (LogEntry) items.remove();
        open = true;
        taken = entry.position();
        committedAt = entry.committedAt();
        loading |= entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.LOADING;
        changes = loading ? 0 : changes + (entry instanceof Change ? 1 : 0);
    }

    @Override
    public void await(Deadline deadline) {
        boolean failed = capture.progress().status().state() == LoggerStatus.State.FAILED;
        items.addAll(journal.take(deadline.orEarlier(Deadline.after(SLICE))));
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
                ? point.plus(committedAt, changes).toCheckpoint(taken)
                : point.toCheckpoint(taken.endOfTransaction());
    }

    @Override
    public Checkpoint checkpointBefore(long transaction) {
        return point.toCheckpoint(Position.endOf(log, taken.epoch(), transaction - 1));
    }

    @Override
    public boolean captures(List<String> identity, TableName table) {
        return Preflight.captures(point.catalog(), identity, table);
    }

    @Override
    public List<LoggedTable> tables() {
        return point.catalog().tables().values();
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
    public void committed(Checkpoint checkpoint) {
        journal.acknowledge(DirectPoint.of(checkpoint, log));
    }

    @Override
    public void requestLoad(Set<TableName> tables) {
        journal.requestLoad(tables);
    }

    @Override
    public void close() {
        journal.abandon();
        capture.close();
    }
}
