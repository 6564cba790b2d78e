package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.MappedFeed;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SourceName;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Runs sink sessions. Each opens the instance's sink and feed, runs a loop between them, and closes both. The
 * checkpoint that the sink returns is authoritative.
 */
final class SinkSessions implements FaultSearch.Deliveries {
    private final InstanceSettings settings;
    private final ChangeSink sink;
    private final Ownership ownership;
    private final InstanceProgress progress;
    private final BadChanges badChanges;
    private final Suspects suspects;
    private final Runnable onCommit;
    private @Nullable DeliveryLoop loop;
    private @Nullable Feed openFeed;
    private @Nullable ConsumerTables openTables;
    private Checkpoint reached = Checkpoint.START;

    /** Whether no session has started since this process acquired the instance. */
    private boolean fresh;

    private boolean hadFailed;

    SinkSessions(
            InstanceSettings settings,
            Ownership ownership,
            InstanceProgress progress,
            BadChanges badChanges,
            Suspects suspects,
            Runnable onCommit) {
        this.settings = settings;
        this.sink = settings.sink();
        this.ownership = ownership;
        this.progress = progress;
        this.badChanges = badChanges;
        this.suspects = suspects;
        this.onCommit = onCommit;
    }

    /** Records that the instance may have run in another process since the last delivery. */
    void won() {
        fresh = true;
    }

    /**
     * Whether the last delivery reached its loop. Before that, the sink has seen no row that its exception could quote.
     */
    boolean reachedLoop() {
        return loop != null;
    }

    @Override
    public Optional<DeliveryLoop.Uncommitted> uncommittedAt(Exception failure) {
        return Optional.ofNullable(loop).flatMap(failed -> failed.uncommittedAt(failure));
    }

    @Override
    public void deliver(OptionalLong last) throws IOException {
        loop = null;
        suspects.opened();
        requireHeld();
        LogId log = settings.origin().awaitIdentity(settings.name()).orElse(null);
        if (log == null) {
            return;
        }
        try (badChanges;
                Closeable closing = sink::close) {
            SinkContext context = badChanges.open(log, new FeedSource(log), ownership);
            Optional<Checkpoint> stored = sink.open(context);
            Checkpoint resumed = ownership.resume(context, stored, sink);
            if (fresh) {
                begin(resumed);
            }
            badChanges.begin();
            if (last.isPresent() && !resumed.equals(reached)) {
                throw new WakelineException("The sink does not have the checkpoint that it last committed");
            }
            reached = resumed;
            Checkpoint from = mayKeepUncommitted(stored)
                    ? settings.origin().afterUncommittedRows(settings.name(), resumed)
                    : resumed;
            Feed entries = settings.origin()
                    .open(
                            settings.name(),
                            settings.selection()::reads,
                            settings.start(),
                            Optional.of(from).filter(known -> known.position().isPresent()));
            openFeed = entries;
            progress.show(entries);
            progress.warnOnce(settings.warningsOfSink(entries.tables()));
            try (MappedFeed feed = new MappedFeed(entries, settings.selection(), settings.kind(), entry -> {})) {
                ownership.store(resumed);
                ConsumerTables tables = ConsumerTables.ofInstance(
                        settings.folder(), entries, settings.selection(), beginning(resumed), settings.needs());
                openTables = tables;
                hadFailed = false;
                try (FeedReader reader = FeedReader.ofInstance(feed, tables, settings.needs(), ownership::reading)) {
                    settings.folder()
                            .record("Delivering after "
                                    + resumed.position().map(Position::toString).orElse("the start"));
                    progress.committed(resumed, tables.cancelled());
                    run(
                            new DeliveryLoop(
                                    settings,
                                    reader,
                                    tables,
                                    progress,
                                    badChanges,
                                    suspects,
                                    new Commits(tables),
                                    resumed),
                            last);
                }
            }
        }
    }

    private void run(DeliveryLoop next, OptionalLong last) throws IOException {
        loop = next;
        try {
            next.run(last);
        } catch (IOException | RuntimeException | Error failure) {
            try (Closeable aborting = sink::abort;
                    Closeable keeping = () -> next.checkpointProcessed(failure)) {
                throw failure;
            }
        }
    }

    private void begin(Checkpoint resumed) {
        fresh = false;
        hadFailed |= ownership.takeFailure();
        badChanges.takeRequests();
        // Otherwise a copy that has also lost its checkpoint would be rebuilt from the log's entire history.
        boolean hasRun = resumed.position().isPresent()
                || (sink.keepsState()
                        && ConsumerTables.recorded(settings.folder()).isPresent());
        if (settings.reloadsAtStart() && hasRun) {
            settings.folder().request(ConsumerFolder.Request.RELOAD, ConsumerFolder.ALL);
        }
    }

    private ConsumerTables.Beginning beginning(Checkpoint resumed) {
        if (resumed.position().isEmpty()) {
            return settings.toldToStart() ? ConsumerTables.Beginning.AT_A_POINT : ConsumerTables.Beginning.NEW;
        }
        return hadFailed ? ConsumerTables.Beginning.AFTER_FAILURE : ConsumerTables.Beginning.RESUMED;
    }

    /** Only a copy is at risk. Any other sink receives a leaked row's delete, as a stale change. */
    private boolean mayKeepUncommitted(Optional<Checkpoint> stored) {
        return sink instanceof ChangeSink.Reloading copy
                ? copy.mayKeepUncommitted()
                : sink.keepsState() && stored.isEmpty();
    }

    private void requireHeld() {
        if (!ownership.isHeld()) {
            throw new RetryableException("Another process may have taken over.");
        }
    }

    private final class Commits implements DeliveryLoop.Commits {
        private final ConsumerTables tables;

        Commits(ConsumerTables tables) {
            this.tables = tables;
        }

        @Override
        public Checkpoint forSink(Checkpoint checkpoint) {
            return ownership.forSink(checkpoint);
        }

        @Override
        public void committed(Checkpoint checkpoint) {
            reached = checkpoint;
            ownership.store(checkpoint);
            badChanges.committed(checkpoint);
            suspects.committed(checkpoint);
            progress.committed(checkpoint, tables.cancelled());
            onCommit.run();
        }

        @Override
        public void requireHeld() {
            SinkSessions.this.requireHeld();
        }
    }

    /** Answers the sink's questions from the feed that is open. */
    private final class FeedSource implements SinkContext.Source {
        private final LogId log;

        FeedSource(LogId log) {
            this.log = log;
        }

        @Override
        public boolean replaces(LogId other) {
            return new Predecessors(settings.folder().path()).ids().contains(other);
        }

        @Override
        public void requireNotLost(LogId other) {
            // A named pipeline has no directory to lose.
            if (!ownership.isShared()) {
                settings.lostLogs().requireNotLost(other, log, settings.name());
            }
        }

        @Override
        public boolean captures(List<String> identity, TableName table) {
            return openFeed != null && openFeed.captures(identity, table);
        }

        @Override
        public boolean isStale(TableName table) {
            return openFeed != null && openFeed.isStale(table);
        }

        @Override
        public boolean isSuperseded(TableName table, long transaction) {
            return openTables != null && openTables.isSuperseded(table, transaction);
        }

        @Override
        public SourceName name() {
            return openFeed == null ? SourceName.UNKNOWN : openFeed.sourceName();
        }
    }
}
