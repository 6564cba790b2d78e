package io.wakeline.cdc.logger.internal.direct;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.internal.capture.Recorder;
import io.wakeline.cdc.logger.internal.capture.Upkeep;
import io.wakeline.cdc.logger.internal.format.Catalog;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.spi.RetryableException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The journal of direct mode: a bounded queue from the capture thread to one consumer. Nothing is durable until that
 * consumer has committed it.
 */
public final class DirectJournal implements Journal {
    /** Past this many bytes capture pauses and keeps its connection alive. Past twice that it blocks. */
    private static final long CAPACITY = 4 << 20;

    private static final long BATCH = 64 << 10;
    private static final int ENTRY_OVERHEAD = 150;

    /** Ends a transaction. The queue also carries entries, and listeners to run. */
    public record Boundary(DirectPoint point) {}

    private final Guarded lock = new Guarded();
    private final LogId log;
    private final int epoch = new SecureRandom().nextInt();
    private final boolean resumed;
    private final Set<TableName> reloads = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean reloadAll = new AtomicBoolean();
    private final @Nullable HeldTransaction held;

    // The capture thread's.
    private DirectPoint point;
    private Catalog catalog;
    private List<Object> batch = new ArrayList<>();
    private long batchBytes;
    private long nextIndex;
    private long changes;
    private boolean skipped;
    private Instant time = Instant.EPOCH;

    // Shared.
    private List<Object> queue = new ArrayList<>();
    private long queuedBytes;
    private boolean broken;
    private boolean abandoned;
    private volatile byte @Nullable [] committed;

    /** With a folder, it holds each transaction until its commit, there if it is large. With none, the source must not roll back. */
    public DirectJournal(LogId log, DirectPoint start, @Nullable Path folder) {
        this.held = folder == null ? null : new HeldTransaction(folder);
        this.log = log;
        this.point = start;
        this.catalog = start.catalog();
        this.committed = start.sourcePosition();
        this.resumed = committed != null;
    }

    /** All that has been submitted, waiting until the deadline if there is nothing. */
    public List<Object> take(Deadline deadline) {
        try (Guarded.Held locked = lock.enter()) {
            lock.await(deadline, () -> !queue.isEmpty() || broken);
            if (queue.isEmpty() && broken) {
                throw new RetryableException(
                        "The source was lost inside a transaction, which has to be read again from its start.");
            }
            List<Object> taken = queue;
            queue = new ArrayList<>();
            queuedBytes = 0;
            return taken;
        }
    }

    public void acknowledge(DirectPoint reached) {
        committed = reached.sourcePosition();
    }

    public void requestLoad(Collection<TableName> tables) {
        reloads.addAll(tables);
    }

    /** Before capture starts, this also lets a source that has lost its position start over. */
    public void requestLoadOfAll() {
        reloadAll.set(true);
    }

    /** Says that nobody will take anything more. */
    public void abandon() {
        try (Guarded.Held locked = lock.enter()) {
            abandoned = true;
        }
    }

    public Upkeep upkeep(Recorder recorder) {
        return new Upkeep() {
            @Override
            public boolean serveRequests() {
                if (reloadAll.getAndSet(false)) {
                    recorder.tables().reloadAll();
                }
                List<TableName> tables = List.copyOf(reloads);
                tables.forEach(table -> recorder.tables().reload(table, LoggedTable.ASKED_FOR));
                tables.forEach(reloads::remove);
                recorder.commitNotices();
                return !tables.isEmpty();
            }

            @Override
            public boolean makeRoom() {
                return lock.await(Deadline.after(INTERVAL), () -> queuedBytes < CAPACITY);
            }
        };
    }

    @Override
    public LogId log() {
        return log;
    }

    @Override
    public Catalog catalog() {
        return catalog;
    }

    @Override
    public void catalog(Catalog changed) {
        if (point.splitChanges() > 0
                && !(changed.registrations()
                                .definitions()
                                .equals(catalog.registrations().definitions())
                        && changed.registrations()
                                .excludes()
                                .equals(catalog.registrations().excludes()))) {
            throw new ConfigurationException(
                    "This consumer stopped inside a transaction. Let it finish that with the tables that it had, and change them then");
        }
        catalog = changed;
    }

    @Override
    public byte @Nullable [] sourcePosition() {
        return point.sourcePosition();
    }

    @Override
    public byte @Nullable [] durablePosition() {
        return committed;
    }

    @Override
    public Instant time() {
        return time;
    }

    @Override
    public int group(String name, String mask) {
        return 0;
    }

    @Override
    public boolean mayHaveLeakedLoads() {
        return resumed;
    }

    @Override
    public Position nextPosition() {
        return Position.of(log, epoch, point.transaction() + 1, nextIndex);
    }

    @Override
    public void append(int group, LogEntry entry) {
        nextIndex++;
        time = entry.committedAt();
        if (held != null) {
            held.add(entry);
        } else {
            pass(entry);
        }
    }

    /** Passes over the changes of a split transaction that the consumer already has. */
    private void pass(LogEntry entry) {
        if (entry instanceof Change change) {
            skipped |= point.isSplit(entry.committedAt());
            if (skipped && ++changes <= point.splitChanges()) {
                return;
            }
            batchBytes += change.before().size() + change.after().size();
        }
        batch.add(entry);
        batchBytes += ENTRY_OVERHEAD;
        submitIfIdle();
    }

    @Override
    public void commit(byte @Nullable [] position) {
        if (held != null) {
            held.release(nextPosition(), this::pass);
        }
        point = new DirectPoint(
                point.transaction() + Long.signum(nextIndex),
                position,
                catalog,
                point.splitTime(),
                skipped ? 0 : point.splitChanges());
        batch.add(new Boundary(point));
        batchBytes += ENTRY_OVERHEAD;
        nextIndex = 0;
        changes = 0;
        skipped = false;
    }

    /** What has been passed on cannot be taken back, so the consumer has to start over from its checkpoint. */
    @Override
    public void rollback() {
        if (held != null) {
            held.close();
            nextIndex = 0;
        } else if (nextIndex > 0) {
            submit();
            try (Guarded.Held locked = lock.enter()) {
                broken = true;
                abandon();
            }
        }
    }

    @Override
    public void whenDurable(Runnable listener) {
        batch.add(listener);
    }

    @Override
    public void submitIfIdle() {
        if (batchBytes >= BATCH) {
            submit();
        }
    }

    @Override
    public void submit() {
        try (Guarded.Held locked = lock.enter()) {
            lock.await(Deadline.never(), () -> queuedBytes < 2 * CAPACITY || batch.isEmpty() || abandoned);
            if (!abandoned && !batch.isEmpty()) {
                queue.addAll(batch);
                queuedBytes += batchBytes;
            }
            batch = new ArrayList<>();
            batchBytes = 0;
        }
    }

    @Override
    public void flush() {
        submit();
    }

    @Override
    public void close() {
        try (held) {
            submit();
        }
    }
}
