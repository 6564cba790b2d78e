package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SourceLease;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An instance that has no directory. A lease at the source decides who runs it. Its folder is a scratch copy of the files
 * that travel in its checkpoint, which is in the sink or else in a store.
 */
public final class SharedTenure implements Tenure {
    private static final String FAILED = "failed";

    /** Stored before the source creates anything, so that a slot with no checkpoint is never taken for that of a first start. */
    private static final String BEGUN = "begun";

    /** How long a sink is waited for, which the last holder keeps until it has noticed its loss. */
    private static final Duration TO_LET_GO = Duration.ofSeconds(5);

    private final String name;
    private final Path folder;
    private final LogId log;
    private final ConsumerHold scratch;
    private final SourceLease lease;
    private final Optional<CheckpointStore> store;
    private final FolderArchive archive;
    private @Nullable Renewal renewal;
    private CheckpointStore.@Nullable Entry entry;
    private boolean unpacked;

    /** Locks the scratch folder, and connects to nothing. */
    public SharedTenure(String name, DirectOrigin origin) {
        this.name = name;
        this.folder = origin.directory(name);
        this.log = origin.logId(name);
        this.lease = origin.capture().source().lease(log);
        this.store = origin.sharing().orElseThrow().store();
        this.archive = new FolderArchive(folder);
        this.scratch = origin.hold(name);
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
        try {
            return Files.deleteIfExists(folder.resolve(FAILED));
        } catch (IOException failure) {
            throw WakelineException.cannot("delete a file in " + folder, failure);
        }
    }

    @Override
    public Checkpoint resume(SinkContext context, Optional<Checkpoint> ofSink, ChangeSink sink) throws IOException {
        Checkpoint place = read(context, ofSink);
        if (place.position().isEmpty() && !Files.exists(folder.resolve(BEGUN))) {
            if (lease.status().retainedBytes().isPresent()) {
                throw new GapException("Instance " + name
                        + " has run before, but its checkpoint is gone. Every process must have the same "
                        + "target or checkpoint store. To start afresh with a load of every table, run: "
                        + Remedies.dropDirect(name));
            }
            Files.write(folder.resolve(BEGUN), new byte[0]);
            commit(place, sink);
        }
        return place;
    }

    @Override
    public Checkpoint forSink(Checkpoint checkpoint) {
        try {
            return checkpoint.withFiles(archive.pack());
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + folder, failure);
        }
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
        if (unpacked && confirm()) {
            Files.write(folder.resolve(FAILED), new byte[0]);
            withSink(sink, place -> commit(place, sink));
        }
    }

    /** Takes the instance from whoever runs it for a moment, and has its files changed. */
    public <T> T edit(ChangeSink sink, Supplier<T> change) throws IOException {
        lease.seize();
        renewal = new Renewal(name, lease);
        List<T> result = new ArrayList<>();
        withSink(sink, place -> {
            if (place.position().isEmpty() && !Files.exists(folder.resolve(BEGUN))) {
                throw new ConfigurationException("Instance " + name + " has never run");
            }
            result.add(change.get());
            commit(place, sink);
        });
        return result.get(0);
    }

    /** Has the source forget an instance that nobody runs, and erases its checkpoint. Returns whether there was either. */
    public boolean drop(ChangeSource source, @Nullable ChangeSink sink) throws IOException {
        if (take() == Turn.WAIT) {
            throw new WakelineException("Instance " + name + " is running at "
                    + lease.status().holder().orElse("another process")
                    + ". Stop every process that has it first, or the next would start it afresh");
        }
        AtomicBoolean found = new AtomicBoolean(lease.status().retainedBytes().isPresent());
        source.drop(log);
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
        SinkContext context =
                new SinkContext(log, name, folder, (identity, table) -> false, SinkContext.Failures.UNATTENDED, true);
        Deadline patience = Deadline.after(TO_LET_GO);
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

    /** While this process has the lease, its own files are never older than those in the checkpoint. */
    private Checkpoint read(SinkContext context, Optional<Checkpoint> ofSink) throws IOException {
        entry = ofSink.isPresent()
                ? null
                : store.orElseThrow(
                                () -> new ConfigurationException(
                                        "The sink of instance " + name
                                                + " stores no checkpoint, and the pipeline has no directory. Give it a store: checkpoints(JdbcCheckpoints.of(dataSource))"))
                        .take(context);
        Checkpoint stored = ofSink.orElseGet(() -> requireNonNull(entry).checkpoint());
        if (!unpacked) {
            archive.unpack(stored.files());
            unpacked = true;
        }
        return stored.withFiles(new byte[0]);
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
        unpacked = false;
    }
}
