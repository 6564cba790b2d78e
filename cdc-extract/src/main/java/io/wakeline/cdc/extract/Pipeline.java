package io.wakeline.cdc.extract;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A logger and any number of publishers on one directory, started and closed together.
 *
 * <p>Any thread may call it. A publisher that fails stops alone; its failure surfaces in every wait and in the status.
 */
public final class Pipeline implements AutoCloseable {
    private final ChangeLog log;
    private final Consumer<Duration> sourceBarrier;
    private final @Nullable ChangeLogger logger;
    private final Instances instances = new Instances();
    private volatile boolean closed;

    /** What every stage is doing. There is no logger's status if this pipeline runs none. */
    public record Status(Optional<LoggerStatus> logger, List<PublisherStatus> instances) {}

    private final Monitor monitor;

    private Pipeline(ChangeLog log, Consumer<Duration> sourceBarrier, @Nullable ChangeLogger logger, Monitor monitor) {
        this.monitor = monitor;
        this.log = log;
        this.sourceBarrier = sourceBarrier;
        this.logger = logger;
    }

    /** Starts to set up a logger and its instances, with the log in this directory. */
    public static Builder builder(Path directory) {
        return new Builder(directory);
    }

    /** A pipeline in direct mode. It needs no directory if the source is {@linkplain DirectSource#named named}. */
    public static Builder builder(DirectSource source) {
        return new Builder(source.directory()).readFrom(source);
    }

    /** The log that its instances read, for extractions. */
    public ChangeLog log() {
        return log;
    }

    /** Its figures and alarms. It runs for as long as the pipeline does. */
    public Monitor monitor() {
        return monitor;
    }

    /** Empty if this pipeline runs none. */
    public Optional<ChangeLogger> logger() {
        return Optional.ofNullable(logger);
    }

    /**
     * Waits until all that the source had committed before this call is in the log, and committed by every sink. If the
     * logger is another process's and is not running, the sinks get all that the log has.
     *
     * @throws WakelineException if the time runs out or a stage has failed, once the other stages have had their time
     */
    public void awaitCaughtUp(Duration timeout) {
        Publisher.awaitCaughtUp(instances.publishers(), sourceBarrier, timeout);
    }

    /** Waits until the pipeline is closed or a stage has failed, and throws that failure. The other stages go on. */
    public void await() {
        while (!closed) {
            if (logger != null && logger.status().state() == LoggerStatus.State.FAILED) {
                logger.await();
            }
            instances.publishers().stream()
                    .filter(publisher -> publisher.status().state() == PublisherStatus.State.FAILED)
                    .forEach(Publisher::await);
            Threads.sleep(Deadline.after(Feed.SLICE));
        }
    }

    /** The state of the logger and of each instance. Any thread may ask. */
    public Status status() {
        return new Status(
                logger().map(ChangeLogger::status),
                instances.publishers().stream().map(Publisher::status).toList());
    }

    /** Closes one instance, while the rest go on. It keeps its place in the log. */
    public void stop(String instance) {
        instances.named(instance).stop();
    }

    /** Starts one instance again from its checkpoint, whether it runs, was stopped or has failed. */
    public void restart(String instance) {
        instances.named(instance).restart();
    }

    /** Has these tables or patterns loaded again for one instance, and starts it if it has stopped. */
    public void reload(String instance, String... tables) {
        instances.named(instance).reload(tables);
    }

    /** Restarts an instance that has failed, without the one change on which it did. Returns that change in words. */
    public String skip(String instance) {
        return instances.named(instance).skip();
    }

    /** Closes the logger and every publisher. What they have yet to deliver stays in the log for the next start. */
    @Override
    public void close() {
        monitor.close();
        instances.stop();
        logger().ifPresent(ChangeLogger::close);
        instances.close();
        closed = true;
    }

    /** Needs a source and at least one registration. */
    public static final class Builder {
        private final ChangeLogger.Builder logger;
        private final List<Publisher.Builder> publishers = new ArrayList<>();

        private ChangeLog log;
        private @Nullable Origin elsewhere;
        private boolean waitsForLock;

        private final Monitor.Builder monitor;

        private Builder(Path directory) {
            this.monitor = Monitor.builder(directory);
            this.log = ChangeLog.open(directory);
            this.logger = ChangeLogger.builder(directory);
        }

        /** The database to capture. */
        public Builder source(ChangeSource source) {
            logger.source(source);
            return this;
        }

        /** Registers all columns of these tables or patterns. */
        public Builder register(String... tables) {
            logger.register(tables);
            return this;
        }

        /** Captures a table or a pattern, with a column list, masks or other options. */
        public Builder register(CaptureRegistration registration) {
            logger.register(registration);
            return this;
        }

        /** Captures none of these tables or patterns, whatever is registered. */
        public Builder exclude(String... tables) {
            logger.exclude(tables);
            return this;
        }

        /** Splits the log into groups of tables. By default there is one group. */
        public Builder groups(GroupDefinitions definitions) {
            logger.groups(definitions);
            return this;
        }

        /**
         * If another process runs the logger or an instance on this directory, stands by until it ends, in place of being
         * refused. That lets a new process start before the old one has stopped.
         */
        public Builder waitForLock() {
            waitsForLock = true;
            logger.waitForLock();
            return this;
        }

        /** Reaches the rest of the logger's settings. */
        public Builder logger(Consumer<ChangeLogger.Builder> settings) {
            settings.accept(logger);
            return this;
        }

        /** Reaches the settings of the monitor, which is always on. */
        public Builder monitor(Consumer<Monitor.Builder> settings) {
            settings.accept(monitor);
            return this;
        }

        /** Runs only the instances, on this log, whose logger is another process's business. */
        public Builder readFrom(ChangeLog other) {
            elsewhere = Origin.of(other);
            log = other;
            return this;
        }

        /** Runs only the instances, each in direct mode. */
        public Builder readFrom(DirectSource source) {
            elsewhere = source.origin();
            log = ChangeLog.open(source.directory());
            return this;
        }

        /** Adds an instance that delivers every table to a sink. */
        public Builder publish(String instance, ChangeSink sink) {
            return publish(instance, sink, publisher -> {});
        }

        /** The same for a target that keeps a copy of the tables. */
        public Builder publish(String instance, TableSink copy) {
            return publish(instance, new CopyEngine(copy));
        }

        /** The same with settings of its own. */
        public Builder publish(String instance, TableSink copy, Consumer<Publisher.Builder> settings) {
            return publish(instance, new CopyEngine(copy), settings);
        }

        /** The same for a lambda, which is done with each change when it returns. */
        public Builder publish(String instance, ChangeSink.Callback callback) {
            return publish(instance, callback, publisher -> {});
        }

        /** The same with settings of its own. */
        public Builder publish(String instance, ChangeSink.Callback callback, Consumer<Publisher.Builder> settings) {
            return publish(instance, (ChangeSink) callback, settings);
        }

        /** Adds an instance with settings of its own, such as maps. */
        public Builder publish(String instance, ChangeSink sink, Consumer<Publisher.Builder> settings) {
            Publisher.Builder publisher = Publisher.builder(log).name(instance).sink(sink);
            settings.accept(publisher);
            publishers.add(publisher);
            return this;
        }

        /** Tries the source and every sink, against the tables as they are now, and changes nothing. */
        public Readiness check() {
            requireSound();
            Set<Problem> problems = new LinkedHashSet<>();
            DurableFiles.unwritable(log.directory()).map(Problem::of).ifPresent(problems::add);
            BiFunction<@Nullable Origin, String, @Nullable Preview> previews = (origin, name) -> {
                try {
                    Preview preview = origin == null ? logger.preview() : origin.preview(name);
                    problems.addAll(preview.problems());
                    return preview;
                } catch (WakelineException failure) {
                    problems.add(Problem.of(String.valueOf(failure.getMessage())));
                    return null;
                }
            };
            // In direct mode each instance has a stream of its own.
            Preview shared = isDirect() && !publishers.isEmpty() ? null : previews.apply(elsewhere, "check");
            List<Readiness.Instance> instances = publishers.stream()
                    .map(publisher -> publisher.check(
                            isDirect() || publisher.ownSource().isPresent()
                                    ? previews.apply(
                                            publisher
                                                    .ownSource()
                                                    .map(Origin.class::cast)
                                                    .orElse(elsewhere),
                                            publisher.instance())
                                    : shared))
                    .toList();
            return new Readiness(List.copyOf(problems), instances, problems.isEmpty() ? leftovers() : List.of());
        }

        /** What holds the source's log, or ours, and may belong to nobody. */
        private List<String> leftovers() {
            List<String> found = new ArrayList<>(watching().formerInstances());
            Set<LogId> own = (elsewhere instanceof DirectOrigin origin
                            ? publishers.stream()
                                    .flatMap(publisher -> origin.knownIdentity(publisher.instance()).stream())
                            : log.state().map(LogState::id).stream())
                    .collect(Collectors.toSet());
            source().stream()
                    .flatMap(source -> source.streams().stream())
                    .filter(stream -> !stream.inUse() && !own.contains(stream.log()))
                    .forEach(stream -> found.add(stream.description()));
            return found;
        }

        private boolean isDirect() {
            return elsewhere instanceof DirectOrigin;
        }

        /** Empty if the logger is another process's. */
        private Optional<ChangeSource> source() {
            return elsewhere instanceof DirectOrigin origin
                    ? Optional.of(origin.capture().source())
                    : elsewhere == null ? Optional.of(logger.source()) : Optional.empty();
        }

        /**
         * After the directory was lost, has a new log take the lost one's place: it takes over that log's targets, and drops
         * what the source kept for it. The next start loads every table, with a truncate first. The single changes since
         * the loss are not delivered. The pipeline must not be running.
         *
         * @param lostLogs logs that it cannot tell from another pipeline's by itself
         * @return the logs that it has replaced
         */
        public Set<LogId> recover(LogId... lostLogs) {
            requireSound();
            Recovery recovery = new Recovery(publishers, Set.copyOf(List.of(lostLogs)));
            return elsewhere instanceof DirectOrigin origin
                    ? recovery.ofInstances(origin)
                    : elsewhere == null ? recovery.ofLog(logger, log) : recovery.ofReaders(log);
        }

        /** A pipeline that only reads a log knows nothing of that log's other instances. */
        private Monitor.Builder watching() {
            if (elsewhere == null || isDirect()) {
                monitor.instances(publishers.stream()
                        .filter(publisher -> publisher.ownSource().stream()
                                .allMatch(own -> own.home().equals(log.directory())))
                        .map(Publisher.Builder::instance)
                        .toList());
            }
            return monitor.of(log.directory());
        }

        /** Starts the logger, then the publishers. If one cannot start, nothing is left running. */
        public Pipeline start() {
            requireSound();
            if (elsewhere == null && log.state().isPresent()) {
                // Or retention could run before a new instance has its hold.
                publishers.forEach(Publisher.Builder::holdTheLog);
            }
            ChangeLogger own = elsewhere == null ? logger.start() : null;
            Consumer<Duration> barrier =
                    own != null ? own::awaitCaughtUp : isDirect() ? timeout -> {} : log::awaitCaughtUp;
            Set<String> names =
                    publishers.stream().map(Publisher.Builder::instance).collect(Collectors.toSet());
            watching().loggedByItsStage(alarm -> switch (alarm.kind()) {
                case INSTANCE_FAILED -> names.contains(alarm.subject());
                case LOGGER_FAILED, LOGGER_PAUSED -> own != null;
                default -> false;
            });
            Pipeline pipeline = new Pipeline(log, barrier, own, monitor.start());
            try {
                monitor.formerInstances().forEach(LoggerFactory.getLogger(Pipeline.class)::warn);
                pipeline.instances.start(publishers);
                return pipeline;
            } catch (RuntimeException failure) {
                pipeline.close();
                throw failure;
            }
        }

        private void requireSound() {
            List<String> problems = elsewhere == null ? logger.problems() : new ArrayList<>();
            problems.addAll(monitor.problems());
            Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
            for (Publisher.Builder publisher : publishers) {
                Optional.ofNullable(elsewhere).ifPresent(publisher::origin);
                if (waitsForLock) {
                    publisher.waitForLock();
                }
                problems.addAll(publisher.problems());
                if (!names.add(publisher.instance())) {
                    problems.add("Two instances are named " + publisher.instance());
                }
            }
            ConfigurationException.throwIfAny(problems);
            source().ifPresent(source -> publishers.forEach(publisher -> publisher.source(source)));
        }
    }
}
