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
 * The result of comparing a source's rows with those of a {@link JdbcSink}'s target, or of any {@link TableSink.Scannable}.
 *
 * <p>Both sides are hashed at the same time, by the servers themselves where they can. Only what differs is then read
 * key by key. A key that the log shows to have changed since the target's checkpoint is no difference, if
 * the instance then commits that change. So while the pipeline runs, writes to the source raise no false alarm.
 *
 * @param differences for each table that has any, its first thousand differing keys
 * @param inFlight how many keys differed only because changes to them were on their way
 * @param notCompared each registered table that the instance reads and that could not be compared in every column, and why
 */
public record Comparison(
        long rows, Map<TableName, List<String>> differences, long inFlight, Map<TableName, String> notCompared) {
    /** Goes by the registrations and the instance's tables as the directory last recorded them. */
    public static Comparison run(Path directory, ChangeSource source, String instance, CopyEngine sink) {
        return builder(directory, source, instance, sink).run();
    }

    /** The same for a sink of your own. */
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
     * Has each table that differs loaded again for this instance alone, now or when it next runs. Compare again once it has caught
     * up.
     */
    public void repair(Publisher.Builder instance) {
        instance.reload(differences.keySet().stream().map(TableName::toString).toArray(String[]::new));
    }

    /** Takes the pipeline's settings, which may have changed since it last ran. */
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

        /** The logger's registrations, exclusions and groups. */
        public Builder logger(Consumer<ChangeLogger.Builder> settings) {
            settings.accept(logger);
            return this;
        }

        /** The instance's lists and maps. */
        public Builder instance(Consumer<Publisher.Builder> settings) {
            view = InstanceView.of(log, instance, settings);
            return this;
        }

        /** Is told how many tables are done, and how many there are. */
        public Builder progress(BiConsumer<Long, Long> listener) {
            progress = listener;
            return this;
        }

        /** Reads every table on both sides, and changes neither. */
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
