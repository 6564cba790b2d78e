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
 * A logger and any number of publishers that share one directory, and are started and closed together. The logger and
 * each publisher are the pipeline's stages.
 *
 * <p>This class is thread-safe. If a publisher fails, the other stages keep running. Every method that waits throws the
 * failure, and {@link #status} shows it.
 */
public final class Pipeline implements AutoCloseable {
    private final ChangeLog log;
    private final Consumer<Duration> sourceBarrier;
    private final @Nullable ChangeLogger logger;
    private final Instances instances = new Instances();
    private volatile boolean closed;

    /** The status of every stage. {@code logger} is empty if this pipeline does not run a logger. */
    public record Status(Optional<LoggerStatus> logger, List<PublisherStatus> instances) {}

    private final Monitor monitor;

    private Pipeline(ChangeLog log, Consumer<Duration> sourceBarrier, @Nullable ChangeLogger logger, Monitor monitor) {
        this.monitor = monitor;
        this.log = log;
        this.sourceBarrier = sourceBarrier;
        this.logger = logger;
    }

    /** Returns a builder for a logger and its instances, with the log in this directory. */
    public static Builder builder(Path directory) {
        return new Builder(directory);
    }

    /**
     * Returns a builder for a pipeline in direct mode. It needs no directory if the source is
     * {@linkplain DirectSource#named named}.
     */
    public static Builder builder(DirectSource source) {
        return new Builder(source.directory()).readFrom(source);
    }

    /** Returns the log that the instances read, on which you can also open extractions. */
    public ChangeLog log() {
        return log;
    }

    /** Returns the monitor, which provides metrics and alarms. It runs until the pipeline is closed. */
    public Monitor monitor() {
        return monitor;
    }

    /** Returns the logger, or empty if this pipeline does not run one. */
    public Optional<ChangeLogger> logger() {
        return Optional.ofNullable(logger);
    }

    /**
     * Waits until everything that the source committed before this call is in the log and committed by every sink. If
     * the logger belongs to another process and is not running, waits only until the sinks have everything in the log.
     *
     * @throws WakelineException if the timeout expires or a stage has failed. The other stages are waited for first
     */
    public void awaitCaughtUp(Duration timeout) {
        Publisher.awaitCaughtUp(instances.publishers(), sourceBarrier, timeout);
    }

    /** Waits until the pipeline is closed. If a stage fails, throws its failure while the other stages keep running. */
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

    /** Returns the status of the logger and of each instance. */
    public Status status() {
        return new Status(
                logger().map(ChangeLogger::status),
                instances.publishers().stream().map(Publisher::status).toList());
    }

    /** Stops one instance while the others keep running. The instance keeps its position in the log. */
    public void stop(String instance) {
        instances.named(instance).stop();
    }

    /** Restarts one instance from its checkpoint, whether it is running, stopped or failed. */
    public void restart(String instance) {
        instances.named(instance).restart();
    }

    /** Reloads these tables or patterns for one instance, and starts the instance if it has stopped. */
    public void reload(String instance, String... tables) {
        instances.named(instance).reload(tables);
    }

    /** Restarts a failed instance and skips the change that it failed on. Returns a description of that change. */
    public String skip(String instance) {
        return instances.named(instance).skip();
    }

    /** Closes the logger and every publisher. Undelivered changes stay in the log for the next start. */
    @Override
    public void close() {
        monitor.close();
        instances.stop();
        logger().ifPresent(ChangeLogger::close);
        instances.close();
        closed = true;
    }

    /**
     * Builds a {@link Pipeline}. A source and at least one registration are required, unless the pipeline only reads an
     * existing log or a direct source.
     */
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

        /** Sets the database to capture. */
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

        /** Excludes these tables or patterns from capture, even if they are registered. */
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
         * Stands by, instead of failing, while another process runs the logger or an instance on this directory. This
         * lets a new process start before the old one has stopped.
         */
        public Builder waitForLock() {
            waitsForLock = true;
            logger.waitForLock();
            return this;
        }

        /** Configures the logger's other settings. */
        public Builder logger(Consumer<ChangeLogger.Builder> settings) {
            settings.accept(logger);
            return this;
        }

        /** Configures the monitor, which is always on. */
        public Builder monitor(Consumer<Monitor.Builder> settings) {
            settings.accept(monitor);
            return this;
        }

        /** Runs only the instances, which read this log. Another process runs the logger. */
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

        /** Adds an instance that keeps a copy of every table in a target. */
        public Builder publish(String instance, TableSink copy) {
            return publish(instance, new CopyEngine(copy));
        }

        /** Adds an instance that keeps a copy of tables in a target, with its own settings, such as maps. */
        public Builder publish(String instance, TableSink copy, Consumer<Publisher.Builder> settings) {
            return publish(instance, new CopyEngine(copy), settings);
        }

        /**
         * Adds an instance that passes every change to a callback. A change counts as processed when the callback
         * returns.
         */
        public Builder publish(String instance, ChangeSink.Callback callback) {
            return publish(instance, callback, publisher -> {});
        }

        /** Adds an instance that passes changes to a callback, with its own settings, such as maps. */
        public Builder publish(String instance, ChangeSink.Callback callback, Consumer<Publisher.Builder> settings) {
            return publish(instance, (ChangeSink) callback, settings);
        }

        /** Adds an instance that delivers to a sink, with its own settings, such as maps. */
        public Builder publish(String instance, ChangeSink sink, Consumer<Publisher.Builder> settings) {
            Publisher.Builder publisher = Publisher.builder(log).name(instance).sink(sink);
            settings.accept(publisher);
            publishers.add(publisher);
            return this;
        }

        /** Checks the source and every sink against the current tables, without changing anything. */
        public Readiness check() {
            validate();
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

        /**
         * Describes streams and former instances that may be abandoned, but still hold back the source's log or ours.
         */
        private List<String> leftovers() {
            List<String> found = new ArrayList<>(configuredMonitor().formerInstances());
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

        /** Empty if another process runs the logger. */
        private Optional<ChangeSource> source() {
            return elsewhere instanceof DirectOrigin origin
                    ? Optional.of(origin.capture().source())
                    : elsewhere == null ? Optional.of(logger.source()) : Optional.empty();
        }

        /**
         * Recovers from the loss of the directory by replacing the lost log with a new one. The new log takes over the
         * lost log's targets, and whatever the source retained for the lost log is dropped. The next start truncates
         * and reloads every table. The individual changes made since the loss are not delivered. The pipeline must not
         * be running.
         *
         * @param lostLogs lost logs that Wakeline cannot tell apart from another pipeline's logs, and so must be named
         * @return the logs that were replaced
         */
        public Set<LogId> recover(LogId... lostLogs) {
            validate();
            Recovery recovery = new Recovery(publishers, Set.copyOf(List.of(lostLogs)));
            return elsewhere instanceof DirectOrigin origin
                    ? recovery.ofInstances(origin)
                    : elsewhere == null ? recovery.ofLog(logger, log) : recovery.ofReaders(log);
        }

        /**
         * Tells the monitor which instances to expect, unless this pipeline only reads a log and so does not know that
         * log's other instances.
         */
        private Monitor.Builder configuredMonitor() {
            if (elsewhere == null || isDirect()) {
                monitor.instances(publishers.stream()
                        .filter(publisher -> publisher.ownSource().stream()
                                .allMatch(own -> own.home().equals(log.directory())))
                        .map(Publisher.Builder::instance)
                        .toList());
            }
            return monitor.of(log.directory());
        }

        /** Starts the logger, then the publishers. If any of them cannot start, nothing is left running. */
        public Pipeline start() {
            validate();
            if (elsewhere == null && log.state().isPresent()) {
                // Otherwise retention could delete segments before a new instance holds them.
                publishers.forEach(Publisher.Builder::holdTheLog);
            }
            ChangeLogger own = elsewhere == null ? logger.start() : null;
            Consumer<Duration> barrier =
                    own != null ? own::awaitCaughtUp : isDirect() ? timeout -> {} : log::awaitCaughtUp;
            Set<String> names =
                    publishers.stream().map(Publisher.Builder::instance).collect(Collectors.toSet());
            configuredMonitor().loggedByItsStage(alarm -> switch (alarm.kind()) {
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

        private void validate() {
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
