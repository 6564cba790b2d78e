package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.InstanceView;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.jdbc.internal.compare.Backlog;
import io.wakeline.cdc.jdbc.internal.compare.Comparer;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceReader;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The result of comparing a source's rows with those of a {@link JdbcSink}'s target, or of any
 * {@link TableSink.Scannable}.
 *
 * <p>Both sides are hashed at the same time, by the database servers if possible. Only the parts that differ are then
 * read key by key. If the log shows that a row has changed since the target's checkpoint, and the instance goes on to
 * commit that change, the row does not count as a difference. So while the pipeline runs, writes to the source raise no
 * false alarm.
 *
 * @param rows how many of the source's rows were compared
 * @param differences for each table that differs, up to 1,000 of the differing keys
 * @param inFlight how many keys differed only because their changes had not reached the target yet
 * @param notCompared the registered tables that the instance reads but that could not be compared in every column, each
 *     with the reason
 */
public record Comparison(
        long rows, Map<TableName, List<String>> differences, long inFlight, Map<TableName, String> notCompared) {
    /**
     * Compares an instance's target with the source, using the registrations and the instance's tables that were last
     * recorded in the directory. To use other settings, call {@link #builder}.
     */
    public static Comparison run(Path directory, ChangeSource source, String instance, CopyEngine sink) {
        return builder(directory, source, instance, sink).run();
    }

    /** Compares the target of a custom sink with the source, using the settings last recorded in the directory. */
    public static Comparison run(Path directory, ChangeSource source, String instance, TableSink.Scannable sink) {
        return run(directory, source, instance, new CopyEngine(sink));
    }

    /** Starts to set up a comparison of an instance's target with the source. */
    public static Builder builder(Path directory, ChangeSource source, String instance, CopyEngine sink) {
        if (sink.sink() instanceof TableSink.Scannable readable) {
            return new Builder(directory, source, instance, readable);
        }
        throw new ConfigurationException(
                "The sink of instance " + instance + " cannot read its rows back, so it cannot be compared");
    }

    /** Whether every table was compared, and none differs. */
    public boolean isEqual() {
        return differences.isEmpty() && notCompared.isEmpty();
    }

    /**
     * Requests a reload, for this instance only, of each table that differs. The reload starts now, or when the
     * instance next runs. Compare again once the instance has caught up.
     */
    public void repair(Publisher.Builder instance) {
        instance.reload(differences.keySet().stream().map(TableName::toString).toArray(String[]::new));
    }

    /** Sets up a comparison. Give it the pipeline's settings if they have changed since the pipeline last ran. */
    public static final class Builder {
        private final ChangeLog log;
        private final ChangeSource source;
        private final String instance;
        private final TableSink.Scannable sink;
        private final ChangeLogger.Builder logger;
        private @Nullable InstanceView view;
        private BiConsumer<Long, Long> progress = (done, total) -> {};

        private Builder(Path directory, ChangeSource source, String instance, TableSink.Scannable sink) {
            this.log = ChangeLog.open(directory);
            this.source = source;
            this.instance = instance;
            this.sink = sink;
            this.logger = ChangeLogger.builder(directory).source(source);
        }

        /** Sets the logger's registrations, exclusions and groups. */
        public Builder logger(Consumer<ChangeLogger.Builder> settings) {
            settings.accept(logger);
            return this;
        }

        /** Sets the instance's include and exclude lists, and its maps. */
        public Builder instance(Consumer<Publisher.Builder> settings) {
            view = InstanceView.of(log, instance, settings);
            return this;
        }

        /** Sets a listener that is called after each table, with the number of tables done and the total. */
        public Builder progress(BiConsumer<Long, Long> listener) {
            progress = listener;
            return this;
        }

        /**
         * Runs the comparison, and blocks until it is done. It reads every table on both sides, and changes neither.
         */
        public Comparison run() {
            try (Backlog backlog =
                            new Backlog(log, instance, sink, view == null ? Duration.ZERO : view.flushLatency());
                    SourceReader rows = source.reader()) {
                return new Comparer(rows, backlog.target(), backlog)
                        .run(logger.preview(), view == null ? backlog.recordedView() : view, progress);
            } catch (IOException failure) {
                throw WakelineException.cannot("read the target of instance " + instance, failure);
            }
        }
    }
}
