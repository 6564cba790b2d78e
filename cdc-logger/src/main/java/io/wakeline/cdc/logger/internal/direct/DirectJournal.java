package io.wakeline.cdc.logger.internal.direct;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.logger.internal.capture.Upkeep;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The journal of direct mode: a bounded queue from the capture thread to one consumer. Nothing is durable until that
 * consumer has committed it.
 */
public final class DirectJournal implements Journal {
    /** Above this many queued bytes, capture pauses and keeps its connection alive. Above twice as many, it blocks. */
    private static final long CAPACITY = 4 << 20;

    private static final long BATCH = 64 << 10;
    private static final int ENTRY_OVERHEAD = 150;

    /** What the queue carries. */
    sealed interface Item {
        /** A log entry. {@code step} counts the source's changes so far in the transaction, in halves. */
        record Entry(long step, LogEntry entry) implements Item {}

        /** Ends a transaction. */
        record Boundary(DirectPoint point) implements Item {}

        record Listener(Runnable action) implements Item {}
    }

    private final Guarded lock = new Guarded();
    private final LogId log;
    private final int epoch = new SecureRandom().nextInt();
    private final boolean mayHaveRows;
    private final Path folder;
    private final ConcurrentLinkedQueue<Consumer<LoadRequests>> requests = new ConcurrentLinkedQueue<>();
    private final @Nullable HeldTransaction held;

    // Owned by the capture thread.
    private DirectPoint point;
    private Manifest manifest;
    private List<Item> batch = new ArrayList<>();
    private long batchBytes;
    private long nextIndex;
    private long step;
    private boolean skipped;
    private Instant time = Instant.EPOCH;

    // Shared.
    private List<Item> queue = new ArrayList<>();
    private long queuedBytes;
    private boolean broken;
    private boolean abandoned;
    private volatile byte @Nullable [] committed;

    /** If {@code held} is null, entries are passed on before their commit, so the source must not roll back. */
    public DirectJournal(LogId log, DirectPoint start, Path folder, @Nullable HeldTransaction held) {
        this(log, start, folder, held, start.sourcePosition() != null);
    }

    /** A consumer that may have rows already gets a truncate before each load, also before a table's first. */
    DirectJournal(LogId log, DirectPoint start, Path folder, @Nullable HeldTransaction held, boolean mayHaveRows) {
        this.folder = folder;
        this.held = held;
        this.log = log;
        this.point = start;
        this.manifest = start.manifest();
        this.committed = start.sourcePosition();
        this.mayHaveRows = mayHaveRows;
    }

    /** Takes everything that has been submitted. If there is nothing, waits until the deadline. */
    List<Item> take(Deadline deadline) {
        try (Guarded.Held locked = lock.enter()) {
            lock.await(deadline, () -> !queue.isEmpty() || broken);
            if (queue.isEmpty() && broken) {
                throw new RetryableException(
                        "The connection to the source was lost inside a transaction, which has to be read again from its start.");
            }
            List<Item> taken = queue;
            queue = new ArrayList<>();
            queuedBytes = 0;
            return taken;
        }
    }

    void acknowledge(Checkpoint reached) {
        committed = DirectPoint.sourcePositionOf(reached);
    }

    /** Has the capture thread carry out a request, between transactions. */
    void request(Consumer<LoadRequests> request) {
        requests.add(request);
    }

    /** Signals that the consumer will take no more entries. */
    public void abandon() {
        try (Guarded.Held locked = lock.enter()) {
            abandoned = true;
        }
    }

    public Upkeep upkeep(LoadRequests loads) {
        return new Upkeep() {

            @Override
            public void serveRequests(Urgency urgency) {
                while (!requests.isEmpty()) {
                    requests.remove().accept(loads);
                }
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
    public Manifest manifest() {
        return manifest;
    }

    @Override
    public void manifest(Manifest changed) {
        if (point.splitSteps() > 0
                && !(changed.registrations()
                                .definitions()
                                .equals(manifest.registrations().definitions())
                        && changed.registrations()
                                .excludes()
                                .equals(manifest.registrations().excludes()))) {
            throw new ConfigurationException(
                    "This consumer stopped inside a transaction. Let it finish that transaction with its previous tables, then change them");
        }
        manifest = changed;
    }

    @Override
    public byte @Nullable [] sourcePosition() {
        return point.sourcePosition();
    }

    @Override
    public byte @Nullable [] durableSourcePosition() {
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
        return mayHaveRows;
    }

    @Override
    public Position nextPosition() {
        return Position.of(log, epoch, point.transaction() + 1, nextIndex);
    }

    @Override
    public Path folder() {
        return folder;
    }

    @Override
    public void step(int halves) {
        step += halves;
    }

    /** Ignores the audience: in direct mode there is only one consumer, and every load is for it. */
    @Override
    public void append(int group, Audience audience, LogEntry entry) {
        nextIndex++;
        time = entry.committedAt();
        if (held != null) {
            held.add(new Item.Entry(step, entry));
        } else {
            pass(new Item.Entry(step, entry));
        }
    }

    /** Queues an entry, skipping the changes of a split transaction that the consumer already has. */
    private void pass(Item.Entry item) {
        LogEntry entry = item.entry();
        if (entry instanceof Change || ((TableNotice) entry).kind() == TableNotice.Kind.CASCADE) {
            skipped |= item.step() > 0 && point.isSplit(entry.committedAt());
            if (skipped && item.step() <= point.splitSteps()) {
                return;
            }
        }
        batchBytes += entry instanceof Change change
                ? change.before().size() + change.after().size()
                : 0;
        batch.add(item);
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
                manifest,
                point.splitTime(),
                skipped ? 0 : point.splitSteps());
        batch.add(new Item.Boundary(point));
        batchBytes += ENTRY_OVERHEAD;
        nextIndex = 0;
        step = 0;
        skipped = false;
    }

    /** What has been passed on cannot be taken back, so the consumer has to start over from its checkpoint. */
    @Override
    public void rollback() {
        step = 0;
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
        batch.add(new Item.Listener(listener));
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
