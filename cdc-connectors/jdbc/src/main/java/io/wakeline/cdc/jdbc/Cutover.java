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
 * The result of a cutover, which is the last step of a migration, after writes to the source have stopped. A cutover
 * waits until a {@link JdbcSink}'s target has every change, sets the target's sequences, compares all rows, and checks
 * that nothing was written to the source in the meantime. It is safe to repeat.
 *
 * @param comparison the result of comparing all rows
 * @param sequences how many sequences the source has for the instance's tables
 * @param problems one message for each sequence that could not be set, and for each sign that writes have not stopped
 * @param lacking the objects of the source's schema that the target lacks. They do not affect {@link #isReady}
 * @param statements for a MySQL or MariaDB source, the SQL that creates the target's missing unique keys, indexes and
 *     foreign keys, in the order in which to run it
 */
public record Cutover(
        Comparison comparison, int sequences, List<String> problems, List<String> lacking, List<String> statements) {
    /** Starts to set up the cutover to an instance's target. */
    public static Builder builder(Path directory, ChangeSource source, String instance, JdbcSink sink) {
        return new Builder(directory, source, instance, sink);
    }

    /** Whether the rows are equal, every sequence is set, and nothing was written to the source during the cutover. */
    public boolean isReady() {
        return comparison.isEqual() && problems.isEmpty();
    }

    /**
     * Sets up a cutover. If the logger or the instance is not running, the cutover runs it temporarily, provided that
     * you give its settings with {@link #logger} or {@link #instance}.
     */
    public static final class Builder {
        private static final Duration CATCH_UP_TIMEOUT = Duration.ofHours(1);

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

        /** Sets the logger's registrations, exclusions and groups. */
        public Builder logger(Consumer<ChangeLogger.Builder> settings) {
            logger = settings;
            comparison.logger(settings);
            return this;
        }

        /** Sets the instance's include and exclude lists, and its maps. */
        public Builder instance(Consumer<Publisher.Builder> settings) {
            instance = settings;
            comparison.instance(settings);
            return this;
        }

        /** Sets a listener that is called after each table, with the number of tables compared and the total. */
        public Builder progress(BiConsumer<Long, Long> listener) {
            comparison.progress(listener);
            return this;
        }

        /** Runs the cutover, and blocks until it is done. Check {@link Cutover#isReady} on the result. */
        public Cutover run() {
            if (log.state().isEmpty()) {
                throw new WakelineException("There is no log in " + log.directory() + " yet. Run the pipeline first");
            }
            try (ChangeLogger ownLogger = log.awaitCaughtUp(CATCH_UP_TIMEOUT) ? null : startLogger();
                    Publisher ownInstance = isRunning() ? null : startInstance()) {
                awaitLogger();
                if (ownInstance != null) {
                    ownInstance.awaitCaughtUp(CATCH_UP_TIMEOUT);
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
            if (!log.awaitCaughtUp(CATCH_UP_TIMEOUT)) {
                throw new WakelineException(
                        "The logger has stopped, so the log may lack some of the source's changes. Start it, and run the cutover again");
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
