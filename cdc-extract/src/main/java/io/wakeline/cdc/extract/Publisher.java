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
import io.wakeline.cdc.extract.internal.publish.Tenure;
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
 * Delivers a log's changes to one sink, on a thread of its own, and resumes from the sink's checkpoint. It is a named
 * consumer: retention keeps all that its sink has yet to commit. A slow or failed publisher holds up nothing else.
 *
 * <p>Any thread may call it. A failure in the background surfaces in every wait and in the status.
 */
public final class Publisher implements AutoCloseable {
    private static final Duration CANCEL_INTERVAL = Duration.ofSeconds(1);

    private final InstanceProgress progress;
    private final Thread thread;

    private final InstanceSettings settings;
    private final Tenure tenure;

    private Publisher(InstanceProgress progress, Thread thread, InstanceSettings settings, Tenure tenure) {
        this.tenure = tenure;
        this.settings = settings;
        this.progress = progress;
        this.thread = thread;
    }

    /** Starts to set up an instance that delivers this log. It needs a name and a sink. */
    public static Builder builder(ChangeLog log) {
        return new Builder(Origin.of(log));
    }

    /** A publisher in direct mode, which reads the source with no log in between. */
    public static Builder builder(DirectSource source) {
        return new Builder(source.origin());
    }

    /**
     * Waits until the sink has committed all that is in the log now or, in direct mode, committed at the source.
     *
     * @throws WakelineException if the time runs out, or the publisher has stopped
     */
    public void awaitCaughtUp(Duration timeout) {
        progress.awaitCaughtUp(timeout);
    }

    /**
     * Waits for a logger and then for the publishers of its log, and again if one has asked for a load meanwhile.
     *
     * @param logger waits for the logger, for at most the time that it is given
     * @throws WakelineException if the time runs out or a stage has failed, once the other stages have had their time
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

    /** Waits until the publisher is closed, or throws what it failed of. */
    public void await() {
        progress.awaitEnd();
    }

    /** Its state, its last commit and any error. Any thread may ask. */
    public PublisherStatus status() {
        return progress.status();
    }

    /**
     * Commits what was delivered, closes the sink and ends the thread. A transaction that takes more than two further
     * seconds is aborted, and a sink that blocks for five is cancelled and interrupted. A failure on the way shows in the status.
     */
    @Override
    public void close() {
        halt();
        if (!thread.isAlive()) {
            settings.origin().deleteScratch(settings.name());
        }
    }

    /** The same, but its status stays to be seen even with no directory. */
    void halt() {
        stop();
        for (Deadline patience = progress.cancelAt();
                !Threads.awaitEnd(thread, patience);
                patience = Deadline.after(CANCEL_INTERVAL)) {
            settings.sink().cancel();
            settings.deadLetters().ifPresent(DeadLetterSink::cancel);
            tenure.cancel();
            thread.interrupt();
        }
    }

    /** Forgets a named consumer, which must not be running, so that it no longer holds the log. Returns false if there is none. */
    public static boolean drop(ChangeLog log, String name) {
        return new InstanceFiles(name, Origin.of(log), null).drop();
    }

    /** Its own sink could not wait for it to end, and so would leave it stopped. */
    void requireOtherThread() {
        if (Threads.isOrWorksFor(thread)) {
            throw new WakelineException(
                    "Instance " + settings.name()
                            + " has to be started again for this, which its own handler cannot wait for. Call it from another thread");
        }
    }

    /** Begins to close, without waiting. */
    void stop() {
        progress.stop();
    }

    /** Needs a sink. The start applies only until the sink has a checkpoint. */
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

        /** Names the instance, {@code instanceA} by default. One of a name runs at a time. */
        public Builder name(String newName) {
            name = newName;
            return this;
        }

        /** Has this one instance of a pipeline read a source of its own, such as a {@linkplain DirectSource#temporary temporary} one. */
        public Builder readFrom(DirectSource source) {
            origin = source.origin();
            hasOwnSource = true;
            return this;
        }

        /** Where it delivers. It is required. */
        public Builder sink(ChangeSink target) {
            sink = target;
            return this;
        }

        /** The same for a target that keeps a copy of the tables. */
        public Builder sink(TableSink copy) {
            return sink(new CopyEngine(copy));
        }

        /** The same for a lambda, which is done with each change when it returns. */
        public Builder sink(ChangeSink.Callback callback) {
            sink = callback;
            return this;
        }

        /**
         * Delivers only the changes that pass, after the maps. Filters and transforms run in the order of their calls.
         *
         * <p>A sink that keeps a copy has the rows whose insert would pass. So for an update the filter is also asked about an insert
         * of the old row and of the new one, and it is not asked about a truncate. Prefer a map's {@code where}, which a
         * comparison knows of.
         */
        public Builder filter(Predicate<Change> passes) {
            hooks.add(new Hooks.Filter(passes));
            return this;
        }

        /**
         * Replaces each change, as with {@link Change#withRows}. It may be called again for a change after a retry. In front of a
         * sink that keeps a copy, it must keep the change's schema.
         */
        public Builder transform(UnaryOperator<Change> replace) {
            hooks.add(new Hooks.Transform(replace));
            return this;
        }

        /**
         * In place of stopping on a change that the sink refuses, hands it over with its error, at least once, and goes on. The
         * call comes on the publisher's thread, before the instance commits past the change.
         */
        public Builder deadLetters(BiConsumer<Change, Throwable> callback) {
            deadLetters = DeadLetterSink.of(callback);
            return this;
        }

        /** The same into any other sink, as inserts into the table {@code wakeline.dead_letters}. */
        public Builder deadLetters(ChangeSink target) {
            deadLetters = new DeadLetterTable(target);
            return this;
        }

        /** For a sink that keeps its copy in memory, and so has lost it in a new process: has its tables loaded again then, and on taking over from another. */
        public Builder reloadAtStart() {
            reloadsAtStart = true;
            return this;
        }

        /** If another process runs this instance on the same directory, stands by until that one ends, in place of being refused. */
        public Builder waitForLock() {
            waitsForLock = true;
            return this;
        }

        /** Commits after this many source transactions at the latest. By default there is no such count. */
        public Builder commitEvery(long sourceTransactions) {
            transactions = sourceTransactions;
            return this;
        }

        /** Commits this long after the first uncommitted change at the latest. By default the sink says how long. */
        public Builder flushLatency(Duration time) {
            latency = time;
            return this;
        }

        Optional<Duration> chosenLatency() {
            return Optional.ofNullable(latency);
        }

        /** Takes the instance's name and starts its thread, which waits for the log if there is none yet. */
        public Publisher start() {
            InstanceSettings settings = settings();
            holdTheLog();
            Tenure tenure = Tenure.of(origin, name);
            if (!waitsForLock) {
                tenure.claim();
            }
            // A restart in this process finds the copy still there, unless another may have run the instance meanwhile.
            reloadsAtStart &= waitsForLock || tenure.isShared();
            InstanceProgress progress = new InstanceProgress(name);
            Thread thread = Threads.create("publisher-" + name, new Delivery(settings, tenure, progress));
            thread.start();
            return new Publisher(progress, thread, settings, tenure);
        }

        /** A batch run: delivers what is committed now, and closes. */
        public void runBatch() {
            try (Publisher publisher = start()) {
                publisher.awaitCaughtUp(Deadline.FOREVER);
            }
        }

        /**
         * Moves the instance to this builder's start, by committing that to its sink. The instance must not be running. What
         * the sink already has stays there. Direct mode has no history to move in, and refuses it.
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
         * Has these tables or patterns loaded again for this instance alone, now or when it next runs. If it has failed, it
         * passes over their changes until that load, and misses nothing of any other table. In direct mode, {@code *.*} is also
         * the way back from a gap. It needs a sink only if there is no directory.
         */
        public void reload(String... tables) {
            files().reload(Stream.of(tables).map(TablePattern::parse).toList());
        }

        /**
         * Takes back a {@link #reload} that the instance has yet to take up, as while it is stopped. Returns whether there was one.
         * After that, only {@code cancelLoad} ends it.
         */
        public boolean withdrawReload(String... tables) {
            return files().withdrawReload(
                            Stream.of(tables).map(TablePattern::parse).toList());
        }

        /** In direct mode, ends this instance's loads of these tables, now or when it next runs. They stay stale until it reloads them. */
        public void cancelLoad(String... tables) {
            files().cancelLoad(Stream.of(tables).map(TablePattern::parse).toList());
        }

        /** What {@link InstanceControl#skip} does, which also works with no directory. */
        public String skip() {
            return files().skip();
        }

        /**
         * Forgets the instance, which must not be running, and removes what a direct source keeps for it. With no directory, it
         * also erases the sink's checkpoint, so that the name starts afresh. Returns false if it never ran.
         */
        public boolean drop() {
            return files().drop();
        }

        /**
         * Gives a function the instance's state, as for its Avro schemas. With no directory, that is read from the sink's
         * checkpoint, which then takes the changes. Whichever process runs the instance pauses meanwhile.
         */
        public <T> T withState(Function<InstanceState, T> function) {
            return files().edit(folder -> function.apply(folder.state()));
        }

        private InstanceFiles files() {
            return new InstanceFiles(name, origin, sink);
        }

        /** With no preview, only the sink's target is tried. */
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

        /** A new instance holds all of the log until its sink has said where it stands. */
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

        /** Those that its sink shows. */
        Set<LogId> lostLogs(LogId log) {
            return lostLogs.seenBy(settings(), log);
        }

        /** Has its sink take over what these logs have written, when it is next opened. */
        void replace(Set<LogId> lost) {
            new Predecessors(origin.folder(name).path()).add(lost);
        }

        /** Takes its pipeline's origin, unless it has its own. */
        void origin(Origin other) {
            if (!hasOwnSource) {
                origin = other;
            } else if (origin instanceof NamedOrigin own && other instanceof NamedOrigin shared) {
                origin = own.beside(shared);
            }
        }

        /** Empty if it reads what its pipeline does. */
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
