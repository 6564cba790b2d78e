package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.MemoryState;
import io.wakeline.cdc.extract.internal.read.NamedOrigin;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.StateEntries;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ownership of an instance that has no directory, decided by a lease at the source. The instance's state is stored in
 * its checkpoint, which is in the sink or in a checkpoint store.
 */
final class SharedOwnership implements Ownership {
    private static final String FAILED = "failed";

    /**
     * Stored before the source creates anything, so that a slot whose checkpoint is lost is never mistaken for a first
     * start.
     */
    private static final String BEGUN = "begun";

    /**
     * How long to wait for the sink, which the previous holder keeps open until it notices that it has lost the lease.
     */
    private static final Duration SINK_RELEASE_TIMEOUT = Duration.ofSeconds(5);

    private final String name;
    private final NamedOrigin origin;
    private final LogId log;
    private final ConsumerHold scratch;
    private final SourceLease lease;
    private final MemoryState state;
    private @Nullable Renewal renewal;
    private CheckpointStore.@Nullable Entry entry;

    /** Locks the scratch folder, and connects to nothing. */
    SharedOwnership(String name, NamedOrigin origin) {
        this.name = name;
        this.origin = origin;
        this.log = origin.logId(name);
        this.lease = origin.capture().source().lease(log);
        this.state = origin.state(name);
        this.scratch = origin.hold(name);
    }

    @Override
    public void claim() {
        // If another process has the lease, the instance stands by instead of failing.
    }

    @Override
    public Turn take() {
        if (confirm()) {
            return Turn.KEPT;
        }
        release();
        if (!lease.tryAcquire()) {
            return Turn.WAIT;
        }
        renewal = new Renewal(name, lease);
        return Turn.WON;
    }

    @Override
    public boolean isHeld() {
        return renewal != null && renewal.isHeld();
    }

    @Override
    public boolean confirm() {
        return renewal != null && renewal.renew();
    }

    @Override
    public boolean isShared() {
        return true;
    }

    @Override
    public boolean ownsFolder() {
        return true;
    }

    @Override
    public boolean takeFailure() {
        boolean failed = state.get(FAILED).isPresent();
        state.remove(FAILED);
        return failed;
    }

    @Override
    public Checkpoint resume(SinkContext context, Optional<Checkpoint> ofSink, ChangeSink sink) throws IOException {
        Checkpoint place = read(context, ofSink);
        if (hasNeverRun(place)) {
            if (lease.status().retainedBytes().isPresent()) {
                throw new GapException("Instance " + name
                        + " has run before, but its checkpoint is gone. Every process must have the same "
                        + "target or checkpoint store. To start afresh with a load of every table, run: "
                        + Remedies.dropDirect(name));
            }
            state.put(BEGUN, new byte[0]);
            commit(place, sink);
        }
        return place;
    }

    @Override
    public Checkpoint forSink(Checkpoint checkpoint) {
        return checkpoint.withState(Checkpoint.Owner.INSTANCE, state.snapshot());
    }

    @Override
    public void store(Checkpoint checkpoint) {
        if (entry != null) {
            entry.store(forSink(checkpoint));
        }
    }

    @Override
    public void reading(OptionalLong transaction) {
        // In direct mode a consumer paces its own loads.
    }

    @Override
    public void failed(ChangeSink sink) throws IOException {
        if (state.isLoaded() && confirm()) {
            state.put(FAILED, new byte[0]);
            withSink(sink, place -> commit(place, sink));
        }
    }

    @Override
    public <T> T edit(@Nullable ChangeSink sink, Supplier<T> change) throws IOException {
        if (sink == null) {
            throw new ConfigurationException(
                    "Instance " + name + " has no directory, so this operation needs its sink. Call sink(...)");
        }
        lease.seize();
        renewal = new Renewal(name, lease);
        List<T> result = new ArrayList<>();
        withSink(sink, place -> {
            if (hasNeverRun(place)) {
                throw new ConfigurationException("Instance " + name + " has never run");
            }
            result.add(change.get());
            commit(place, sink);
        });
        return result.get(0);
    }

    /** Also erases the checkpoint, if a sink is given. */
    @Override
    public boolean drop(@Nullable ChangeSink sink) throws IOException {
        if (take() == Turn.WAIT) {
            throw new WakelineException("Instance " + name + " is running at "
                    + lease.status().holder().orElse("another process")
                    + ". Stop every process that has it first, or a standby would start it again as a new instance");
        }
        AtomicBoolean found = new AtomicBoolean(lease.status().retainedBytes().isPresent());
        origin.capture().source().drop(log);
        if (sink != null) {
            withSink(sink, place -> {
                found.compareAndSet(false, place.position().isPresent());
                sink.reset(Checkpoint.START);
                Optional.ofNullable(entry).ifPresent(stored -> stored.store(Checkpoint.START));
            });
        }
        return found.get();
    }

    @Override
    public void cancel() {
        lease.close();
    }

    @Override
    public void close() {
        try (scratch) {
            release();
            lease.close();
        }
    }

    private interface AtCheckpoint {
        void accept(Checkpoint place) throws IOException;
    }

    private void withSink(ChangeSink sink, AtCheckpoint action) throws IOException {
        SinkContext context = new SinkContext(
                log,
                name,
                origin.folder(name).path(),
                new SinkState(state, ""),
                (identity, table) -> false,
                SinkContext.Failures.UNATTENDED,
                true);
        Deadline patience = Deadline.after(SINK_RELEASE_TIMEOUT);
        Optional<Checkpoint> ofSink;
        try (Closeable closing = sink::close) {
            while (true) {
                try {
                    ofSink = sink.open(context);
                    break;
                } catch (RetryableException busy) {
                    if (patience.passed()) {
                        throw busy;
                    }
                    sink.close();
                    Threads.sleep(Deadline.after(Feed.SLICE));
                }
            }
            action.accept(read(context, ofSink));
        }
    }

    private boolean hasNeverRun(Checkpoint place) {
        return place.position().isEmpty() && state.get(BEGUN).isEmpty();
    }

    /**
     * Loads the state only once: while this process has the lease, its own state is never older than the checkpoint's.
     */
    private Checkpoint read(SinkContext context, Optional<Checkpoint> ofSink) {
        entry = ofSink.isPresent()
                ? null
                : origin.store()
                        .orElseThrow(
                                () -> new ConfigurationException(
                                        "The sink of instance " + name
                                                + " stores no checkpoint, and the pipeline has no directory. Give it a store: checkpoints(JdbcCheckpoints.of(dataSource))"))
                        .take(context);
        Checkpoint stored = ofSink.orElseGet(() -> requireNonNull(entry).checkpoint());
        if (!state.isLoaded()) {
            state.load(stored.state(Checkpoint.Owner.INSTANCE));
        }
        return stored.withState(Checkpoint.Owner.INSTANCE, StateEntries.EMPTY);
    }

    private void commit(Checkpoint place, ChangeSink sink) throws IOException {
        sink.commit(forSink(place));
        store(place);
    }

    private void release() {
        if (renewal != null) {
            renewal.close();
            renewal = null;
        }
        entry = null;
        state.unload();
    }
}
