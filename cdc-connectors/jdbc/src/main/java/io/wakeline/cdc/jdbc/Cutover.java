package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.InstanceView;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.Snapshot;
import io.wakeline.cdc.jdbc.internal.compare.Backlog;
import io.wakeline.cdc.jdbc.internal.compare.CutoverSteps;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The last step of a migration, once writes to the source have stopped. It waits until a {@link JdbcSink}'s target has every
 * change, sets the target's sequences, compares all rows, and checks that nothing was written meanwhile. It can be repeated.
 *
 * @param sequences how many the source has for the instance's tables
 * @param problems each sequence that is not set, and each sign that writes have not stopped
 * @param lacking what the source's schema has and the target's does not. It does not keep the target from being ready
 * @param statements from MySQL or MariaDB, the target's SQL for the unique keys, indexes and foreign keys that it lacks, in the order
 *     in which to run it
 */
public record Cutover(
        Comparison comparison, int sequences, List<String> problems, List<String> lacking, List<String> statements) {
    /** Starts to set up the cutover to an instance's target. */
    public static Builder builder(Path directory, ChangeSource source, String instance, JdbcSink sink) {
        return new Builder(directory, source, instance, sink);
    }

    /** Whether the rows are equal, every sequence is set, and nothing was written meanwhile. */
    public boolean isReady() {
        return comparison.isEqual() && problems.isEmpty();
    }

    /** A logger or an instance that is not running is started for the time of the cutover, if its settings are given. */
    public static final class Builder {
        private static final Duration PATIENCE = Duration.ofHours(1);

        private final ChangeLog log;
        private final ChangeSource source;
        private final String name;
        private final JdbcSink sink;
        private final Comparison.Builder comparison;
        private @Nullable Consumer<ChangeLogger.Builder> logger;
        private @Nullable Consumer<Publisher.Builder> instance;

        private Builder(Path directory, ChangeSource source, String name, JdbcSink sink) {
            this.log = ChangeLog.open(directory);
            this.source = source;
            this.name = name;
            this.sink = sink;
            this.comparison = Comparison.builder(directory, source, name, sink);
        }

        /** The logger's registrations, exclusions and groups. */
        public Builder logger(Consumer<ChangeLogger.Builder> settings) {
            logger = settings;
            comparison.logger(settings);
            return this;
        }

        /** The instance's lists and maps. */
        public Builder instance(Consumer<Publisher.Builder> settings) {
            instance = settings;
            comparison.instance(settings);
            return this;
        }

        /** Is told how many tables have been compared, and how many there are. */
        public Builder progress(BiConsumer<Long, Long> listener) {
            comparison.progress(listener);
            return this;
        }

        /** Does each step, and reports. Ask the result whether the target {@linkplain Cutover#isReady is ready}. */
        public Cutover run() {
            if (log.state().isEmpty()) {
                throw new WakelineException("There is no log in " + log.directory() + " yet. Run the pipeline first");
            }
            try (ChangeLogger ownLogger = log.awaitCaughtUp(PATIENCE) ? null : startLogger();
                    Publisher ownInstance = isRunning() ? null : startInstance()) {
                awaitLogger();
                if (ownInstance != null) {
                    ownInstance.awaitCaughtUp(PATIENCE);
                }
                try (Session session = sink.target().connect()) {
                    try (Backlog backlog = new Backlog(log, name, (TableSink.Scannable) sink.sink(), Duration.ZERO)) {
                        InstanceView view =
                                instance == null ? backlog.recordedView() : InstanceView.of(log, name, instance);
                        return new CutoverSteps(source, sink.target(), session, backlog, view)
                                .run(comparison::run, this::awaitLogger);
                    } catch (SQLException failure) {
                        throw session.translate(failure, "cutting over");
                    } catch (IOException failure) {
                        throw WakelineException.cannot("read the target of instance " + name, failure);
                    }
                }
            }
        }

        private void awaitLogger() {
            if (!log.awaitCaughtUp(PATIENCE)) {
                throw new WakelineException("The logger has stopped, so the source may have more than the log");
            }
        }

        private boolean isRunning() {
            return Monitor.builder(log.directory()).snapshot().instances().stream()
                    .anyMatch(each -> each.name().equals(name)
                            && Set.of(Snapshot.State.STARTING, Snapshot.State.RUNNING, Snapshot.State.RETRYING)
                                    .contains(each.activity().state()));
        }

        private ChangeLogger startLogger() {
            if (logger == null) {
                throw new WakelineException(
                        "The logger is not running. Start it, or give the cutover its settings with logger(...)");
            }
            ChangeLogger.Builder builder = ChangeLogger.builder(log.directory()).source(source);
            logger.accept(builder);
            return builder.start();
        }

        private Publisher startInstance() {
            if (instance == null) {
                throw new WakelineException("Instance " + name
                        + " is not running. Start it, or give the cutover its settings with instance(...)");
            }
            Publisher.Builder builder = Publisher.builder(log).name(name).sink(sink);
            instance.accept(builder);
            return builder.start();
        }
    }
}
