package io.wakeline.cdc.extract;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.publish.CallbackSink;
import io.wakeline.cdc.extract.internal.publish.DeadLetterSink;
import io.wakeline.cdc.extract.internal.publish.DeadLetterTable;
import io.wakeline.cdc.extract.internal.publish.Delivery;
import io.wakeline.cdc.extract.internal.publish.Hooks;
import io.wakeline.cdc.extract.internal.publish.InstanceCheck;
import io.wakeline.cdc.extract.internal.publish.InstanceFiles;
import io.wakeline.cdc.extract.internal.publish.InstanceProgress;
import io.wakeline.cdc.extract.internal.publish.InstanceSettings;
import io.wakeline.cdc.extract.internal.publish.LostLogs;
import io.wakeline.cdc.extract.internal.publish.Ownership;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.extract.internal.read.NamedOrigin;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.extract.internal.read.Start;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.NameInUseException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.InstanceState;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.support.Secrets;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a log's changes to one sink, on its own thread, and resumes from the sink's checkpoint. A publisher is a
 * named consumer: retention keeps everything that its sink has not yet committed. A slow or failed publisher does not
 * delay the logger or other consumers.
 *
 * <p>This class is thread-safe. If the background thread fails, every method that waits throws the failure, and
 * {@link #status} shows it.
 */
public final class Publisher implements AutoCloseable {
    private static final Duration CANCEL_INTERVAL = Duration.ofSeconds(1);

    private final InstanceProgress progress;
    private final Thread thread;

    private final InstanceSettings settings;
    private final Ownership ownership;

    private Publisher(InstanceProgress progress, Thread thread, InstanceSettings settings, Ownership ownership) {
        this.ownership = ownership;
        this.settings = settings;
        this.progress = progress;
        this.thread = thread;
    }

    /** Returns a builder for an instance that delivers this log. A sink is required. */
    public static Builder builder(ChangeLog log) {
        return new Builder(Origin.of(log));
    }

    /** Returns a builder for a publisher in direct mode, which reads the source with no log in between. */
    public static Builder builder(DirectSource source) {
        return new Builder(source.origin());
    }

    /**
     * Waits until the sink has committed everything that is now in the log or, in direct mode, committed at the source.
     *
     * @throws WakelineException if the timeout expires, or the publisher has stopped
     */
    public void awaitCaughtUp(Duration timeout) {
        progress.awaitCaughtUp(timeout);
    }

    /**
     * Waits for a logger to catch up, and then for the publishers of its log. Repeats both waits if a publisher
     * requested a load in the meantime.
     *
     * @param logger waits for the logger, for at most the given duration
     * @throws WakelineException if the timeout expires or a stage has failed. The other stages are waited for first
     */
    public static void awaitCaughtUp(List<Publisher> publishers, Consumer<Duration> logger, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        List<Consumer<Duration>> waits = new ArrayList<>(List.of(logger));
        publishers.forEach(publisher -> waits.add(publisher::awaitCaughtUp));
        IntSupplier loadRequests = () -> publishers.stream()
                .mapToInt(publisher -> publisher.progress.loadRequests())
                .sum();
        List<WakelineException> failures = new ArrayList<>();
        for (int seen = -1; seen != loadRequests.getAsInt(); ) {
            seen = loadRequests.getAsInt();
            failures.clear();
            for (Consumer<Duration> wait : waits) {
                try {
                    wait.accept(deadline.left());
                } catch (WakelineException failure) {
                    failures.add(failure);
                }
            }
        }
        if (!failures.isEmpty()) {
            throw failures.size() == 1
                    ? failures.get(0)
                    : new WakelineException(
                            failures.stream()
                                    .map(Throwable::getMessage)
                                    .distinct()
                                    .collect(Collectors.joining("\n")),
                            failures.get(0));
        }
    }

    /** Waits until the publisher is closed. If the publisher fails, throws its failure. */
    public void await() {
        progress.awaitEnd();
    }

    /** Returns the publisher's state, its last committed position and any error. */
    public PublisherStatus status() {
        return progress.status();
    }

    /**
     * Commits what was delivered, closes the sink and ends the thread. A transaction that is not finished within two
     * seconds is aborted. A sink that is still blocked after five seconds is cancelled and interrupted. A failure
     * during shutdown is reported by {@link #status}.
     */
    @Override
    public void close() {
        halt();
        if (!thread.isAlive()) {
            settings.origin().deleteScratch(settings.name());
        }
    }

    /**
     * Like {@link #close}, but keeps the temporary folder, so that an instance with no directory still shows its
     * status.
     */
    void halt() {
        stop();
        for (Deadline patience = progress.cancelAt();
                !Threads.awaitEnd(thread, patience);
                patience = Deadline.after(CANCEL_INTERVAL)) {
            settings.sink().cancel();
            settings.deadLetters().ifPresent(DeadLetterSink::cancel);
            ownership.cancel();
            thread.interrupt();
        }
    }

    /**
     * Deletes a named consumer, which must not be running, so that it no longer holds back retention.
     *
     * @return false if there is no such consumer
     */
    public static boolean drop(ChangeLog log, String name) {
        return new InstanceFiles(name, Origin.of(log), null).drop();
    }

    /**
     * Throws if called from this publisher's own sink, which cannot wait for the publisher to end and so would leave it
     * stopped.
     */
    void requireOtherThread() {
        if (Threads.isOrWorksFor(thread)) {
            throw new WakelineException(
                    "Instance " + settings.name()
                            + " must be restarted for this, which its own handler cannot wait for. Call it from another thread");
        }
    }

    /** Starts the shutdown without waiting for it. */
    void stop() {
        progress.stop();
    }

    /**
     * Builds a {@link Publisher}. A sink is required. The start position applies only while the sink has no checkpoint.
     */
    public static final class Builder extends ConsumerBuilder<Builder> {
        private final List<Hooks.Hook> hooks = new ArrayList<>();
        private Origin origin;
        private boolean hasOwnSource;
        private String name = "instanceA";
        private @Nullable ChangeSink sink;
        private long transactions = Long.MAX_VALUE;
        private @Nullable Duration latency;

        private boolean reloadsAtStart;
        private boolean waitsForLock;
        private @Nullable DeadLetterSink deadLetters;
        private LostLogs lostLogs = LostLogs.WITHOUT_SOURCE;

        private Builder(Origin origin) {
            this.origin = origin;
        }

        /**
         * Sets the instance's name. The default is {@code instanceA}. Only one instance with a given name runs at a
         * time.
         */
        public Builder name(String newName) {
            name = newName;
            return this;
        }

        /**
         * Makes this instance read its own source instead of its pipeline's, such as a
         * {@linkplain DirectSource#temporary temporary} source.
         */
        public Builder readFrom(DirectSource source) {
            origin = source.origin();
            hasOwnSource = true;
            return this;
        }

        /** Sets the sink that receives the changes. A sink is required. */
        public Builder sink(ChangeSink target) {
            sink = target;
            return this;
        }

        /** Sets a sink that keeps a copy of the tables. */
        public Builder sink(TableSink copy) {
            return sink(new CopyEngine(copy));
        }

        /** Sets a callback as the sink. A change counts as processed when the callback returns. */
        public Builder sink(ChangeSink.Callback callback) {
            sink = callback;
            return this;
        }

        /**
         * Delivers only the changes that match the predicate. Filters and transforms run after the maps, in the order
         * in which they were added.
         *
         * <p>A sink that keeps a copy holds the rows whose insert would match. For such a sink, an update also calls
         * the predicate with an insert of the old row and an insert of the new row, and a truncate does not call it.
         * Prefer a map's {@code where}, which a comparison of source and target takes into account.
         */
        public Builder filter(Predicate<Change> passes) {
            hooks.add(new Hooks.Filter(passes));
            return this;
        }

        /**
         * Replaces each change with the function's result, built for example with {@link Change#withRows}. After a
         * retry, the function may be called again for the same change. If the sink keeps a copy, the function must
         * preserve the change's schema.
         */
        public Builder transform(UnaryOperator<Change> replace) {
            hooks.add(new Hooks.Transform(replace));
            return this;
        }

        /**
         * Passes each change that the sink refuses to this callback, with its error, and continues instead of stopping.
         * The callback is called at least once per refused change, on the publisher's thread, before the instance
         * commits past that change.
         */
        public Builder deadLetters(BiConsumer<Change, Throwable> callback) {
            deadLetters = DeadLetterSink.of(callback);
            return this;
        }

        /**
         * Like {@link #deadLetters(BiConsumer)}, but writes refused changes to another sink, as inserts into the table
         * {@code wakeline.dead_letters}.
         */
        public Builder deadLetters(ChangeSink target) {
            deadLetters = new DeadLetterTable(target);
            return this;
        }

        /**
         * Reloads the instance's tables when it starts in a new process, or takes over from another process. Use this
         * for a sink that keeps its copy in memory.
         */
        public Builder reloadAtStart() {
            reloadsAtStart = true;
            return this;
        }

        /** Stands by, instead of failing, while another process runs this instance on the same directory. */
        public Builder waitForLock() {
            waitsForLock = true;
            return this;
        }

        /** Commits after at most this many source transactions. By default there is no limit. */
        public Builder commitEvery(long sourceTransactions) {
            transactions = sourceTransactions;
            return this;
        }

        /** Commits at most this long after the first uncommitted change. By default the sink chooses the latency. */
        public Builder flushLatency(Duration time) {
            latency = time;
            return this;
        }

        Optional<Duration> chosenLatency() {
            return Optional.ofNullable(latency);
        }

        /** Claims the instance's name and starts its thread, which waits for the log if that does not exist yet. */
        public Publisher start() {
            InstanceSettings settings = settings();
            holdTheLog();
            Ownership ownership = Ownership.of(origin, name);
            if (!waitsForLock) {
                ownership.claim();
            }
            // A restart in this process still has the in-memory copy, unless another process may have run the instance
            // in between.
            reloadsAtStart &= waitsForLock || ownership.isShared();
            InstanceProgress progress = new InstanceProgress(name);
            Thread thread = Threads.create("publisher-" + name, new Delivery(settings, ownership, progress));
            thread.start();
            return new Publisher(progress, thread, settings, ownership);
        }

        /** Runs the instance as a batch: delivers everything that is committed now, then closes. */
        public void runBatch() {
            try (Publisher publisher = start()) {
                publisher.awaitCaughtUp(Deadline.FOREVER);
            }
        }

        /**
         * Moves the instance to this builder's start position, by committing that position to its sink. The instance
         * must not be running. Data already in the sink stays there. Throws in direct mode, which keeps no history.
         *
         * @return the new position
         */
        public Position reset() {
            origin.requireHistory();
            InstanceSettings settings = settings();
            try (ConsumerHold hold = origin.hold(name)) {
                return Delivery.reset(settings, hold);
            } catch (IOException failure) {
                throw WakelineException.cannot("reset instance " + name, failure);
            }
        }

        /**
         * Reloads these tables or patterns for this instance only, now or when it next runs. If the instance has
         * failed, it skips these tables' changes until the load begins, and misses no change of any other table. In
         * direct mode, reloading {@code *.*} is also how to recover from a gap. The builder needs a sink only if there
         * is no directory.
         */
        public void reload(String... tables) {
            files().reload(Stream.of(tables).map(TablePattern::parse).toList());
        }

        /**
         * Withdraws a {@link #reload} request that the instance has not picked up yet, for example because it is
         * stopped. Once the request has been picked up, only {@code cancelLoad} ends the load.
         *
         * @return whether there was such a request
         */
        public boolean withdrawReload(String... tables) {
            return files().withdrawReload(
                            Stream.of(tables).map(TablePattern::parse).toList());
        }

        /**
         * In direct mode, cancels this instance's loads of these tables, now or when it next runs. The tables stay
         * stale until the instance reloads them.
         */
        public void cancelLoad(String... tables) {
            files().cancelLoad(Stream.of(tables).map(TablePattern::parse).toList());
        }

        /** Like {@link InstanceControl#skip}, but also works with no directory. */
        public String skip() {
            return files().skip();
        }

        /**
         * Deletes the instance, which must not be running, and removes what a direct source retains for it. With no
         * directory, this also erases the sink's checkpoint, so that the name can be reused for a new instance.
         *
         * @return false if the instance never ran
         */
        public boolean drop() {
            return files().drop();
        }

        /**
         * Calls a function with the instance's state, for example to access its Avro schemas. With no directory, the
         * state is read from the sink's checkpoint and any changes are written back to it. The process that runs the
         * instance pauses during that time.
         */
        public <T> T withState(Function<InstanceState, T> function) {
            return files().edit(folder -> function.apply(folder.state()));
        }

        private InstanceFiles files() {
            return new InstanceFiles(name, origin, sink);
        }

        /** Without a preview, only the sink's target is checked. */
        Readiness.Instance check(@Nullable Preview preview) {
            List<String> problems = new ArrayList<>();
            List<String> warnings = new ArrayList<>();
            boolean checkedTables = false;
            try {
                InstanceSettings settings = settings();
                problems.addAll(settings.sink().check());
                settings.deadLetters().ifPresent(letters -> problems.addAll(letters.check()));
                problems.addAll(origin.problemsOfStore());
                if (preview != null && problems.isEmpty()) {
                    checkedTables = true;
                    InstanceCheck check = new InstanceCheck(settings, preview);
                    warnings.addAll(check.warnings());
                    problems.addAll(check.problems());
                }
            } catch (WakelineException failure) {
                problems.add(String.valueOf(failure.getMessage()));
            }
            return new Readiness.Instance(
                    name, problems.stream().map(Secrets::redact).toList(), warnings, checkedTables);
        }

        /** Makes retention keep the whole log for a new instance, until its sink has reported a checkpoint. */
        void holdTheLog() {
            try (ConsumerHold hold = origin.hold(name)) {
                if (hold.checkpoint().isEmpty()) {
                    hold.store(Checkpoint.START);
                }
            } catch (NameInUseException running) {
                if (!waitsForLock) {
                    throw running;
                }
            }
        }

        void source(ChangeSource source) {
            lostLogs = new LostLogs(source::streams);
        }

        /** Returns the logs that have written to this instance's sink and appear to be lost. */
        Set<LogId> lostLogs(LogId log) {
            return lostLogs.seenBy(settings(), log);
        }

        /** Makes the sink take over the data that these logs wrote, when it is next opened. */
        void replace(Set<LogId> lost) {
            new Predecessors(origin.folder(name).path()).add(lost);
        }

        /** Uses the pipeline's origin, unless this instance has its own source. */
        void origin(Origin other) {
            if (!hasOwnSource) {
                origin = other;
            } else if (origin instanceof NamedOrigin own && other instanceof NamedOrigin shared) {
                origin = own.beside(shared);
            }
        }

        /** Empty if this instance reads its pipeline's log or source. */
        Optional<DirectOrigin> ownSource() {
            return hasOwnSource ? Optional.of((DirectOrigin) origin) : Optional.empty();
        }

        private InstanceSettings settings() {
            ConfigurationException.throwIfAny(problems());
            ChangeSink target =
                    sink instanceof ChangeSink.Callback callback ? new CallbackSink(callback) : requireNonNull(sink);
            return new InstanceSettings(
                    name,
                    origin,
                    origin.folder(name),
                    origin.folder(name)
                            .withLists(selection())
                            .orIncluding(sink instanceof ChangeSink.Selective some ? some.tables() : List.of()),
                    origin.pin(
                            origin.isTemporary() && !reloadsAtStart && !target.keepsState()
                                    ? new Start.End()
                                    : startPoint()),
                    isToldToStart(),
                    target,
                    transactions,
                    latency == null ? CommitTiming.of(target).flushLatency() : latency,
                    new Hooks(List.copyOf(hooks)),
                    reloadsAtStart,
                    Optional.ofNullable(deadLetters),
                    lostLogs);
        }

        @Override
        Builder self() {
            return this;
        }

        InstanceControl control() {
            return new InstanceControl(name, origin);
        }

        boolean takesRequests() {
            return origin.takesRequests();
        }

        String instance() {
            return name;
        }

        List<String> problems() {
            List<String> problems =
                    new ArrayList<>(Names.problem("an instance", name).stream().toList());
            if (sink == null) {
                problems.add("Instance " + name + " has no sink. Call sink(...)");
            }
            if (transactions <= 0) {
                problems.add("Instance " + name + " must commit after one transaction or more");
            }
            if (latency != null && latency.isNegative()) {
                problems.add("The flush latency of instance " + name + " must not be negative");
            }
            return problems;
        }
    }
}
