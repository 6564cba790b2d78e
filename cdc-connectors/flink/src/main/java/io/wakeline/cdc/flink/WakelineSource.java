package io.wakeline.cdc.flink;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.java.typeutils.ResultTypeQueryable;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * A Flink source that reads tables from a log as a changelog, exactly once under Flink's checkpoints. It emits each
 * table's existing rows, then its changes in order. The source emits its own watermarks, so use it with
 * {@code WatermarkStrategy.noWatermarks()}.
 */
public final class WakelineSource<T> implements Source<T, TableSplit, AssignerState>, ResultTypeQueryable<T> {
    static final Duration IDLE_TIMEOUT = Duration.ofSeconds(10);

    private static final long serialVersionUID = 1;

    private final SourceSettings settings;
    private final TypeInformation<T> type;
    private final ChangeMapper<T> mapper;

    private WakelineSource(SourceSettings settings, TypeInformation<T> type, ChangeMapper<T> mapper) {
        this.settings = settings;
        this.type = type;
        this.mapper = mapper;
    }

    /** Returns a builder for a source that reads this log. At least one table is required. */
    public static Builder builder(LogLocation log) {
        return new Builder(log);
    }

    @Override
    public Boundedness getBoundedness() {
        return settings.boundedness();
    }

    @Override
    public TypeInformation<T> getProducedType() {
        return type;
    }

    @Override
    public SourceReader<T, TableSplit> createReader(SourceReaderContext context) {
        return new TableReader<>(settings, mapper, context);
    }

    @Override
    public SplitEnumerator<TableSplit, AssignerState> createEnumerator(SplitEnumeratorContext<TableSplit> context) {
        return restoreEnumerator(
                context, new AssignerState(settings.consumer(), "flink-" + UUID.randomUUID(), List.of(), List.of()));
    }

    @Override
    public SplitEnumerator<TableSplit, AssignerState> restoreEnumerator(
            SplitEnumeratorContext<TableSplit> context, AssignerState state) {
        return new TableAssigner(settings, context, state);
    }

    @Override
    public SimpleVersionedSerializer<TableSplit> getSplitSerializer() {
        return new StateSerializer<>(TableSplit::writeTo, TableSplit::readFrom);
    }

    @Override
    public SimpleVersionedSerializer<AssignerState> getEnumeratorCheckpointSerializer() {
        return new StateSerializer<>(AssignerState::writeTo, AssignerState::readFrom);
    }

    /** Builds a {@link WakelineSource}. At least one table is required. */
    public static final class Builder {
        private final LogLocation log;
        private final List<String> patterns = new ArrayList<>();
        private final List<MapSupplier> maps = new ArrayList<>();
        private @Nullable String name;
        private Boundedness boundedness = Boundedness.CONTINUOUS_UNBOUNDED;
        private Duration idleTimeout = IDLE_TIMEOUT;

        private Builder(LogLocation log) {
            this.log = log;
        }

        /** Reads these tables or patterns. An unbounded source also picks up matching tables that appear later. */
        public Builder tables(String... tables) {
            patterns.addAll(List.of(tables));
            return this;
        }

        /**
         * Applies a map to the tables that it matches, as in {@code map(() ->
         * ExtractionMap.of("t*.orders").tag("tenant", "$schema"))}. If several maps match a table, the first applies.
         * After changing a map, restart the job without its state.
         */
        public Builder map(MapSupplier map) {
            maps.add(map);
            return this;
        }

        /**
         * Sets the job's consumer name. The log retains everything after the job's last checkpoint under this name,
         * until you drop the consumer. The default is {@code flink-} followed by a random id. A restored job keeps its
         * previous name.
         */
        public Builder name(String consumer) {
            name = consumer;
            return this;
        }

        /**
         * Makes the source bounded. It stops at the end of the log as of the job's start or, for a table that still
         * needs a load, at the end of that load.
         */
        public Builder bounded() {
            boundedness = Boundedness.BOUNDED;
            return this;
        }

        /** Sets how long the log must have no commits before the source is marked idle. The default is 10 seconds. */
        public Builder idleTimeout(Duration time) {
            idleTimeout = time;
            return this;
        }

        /**
         * Checks the tables against the log, and builds the source.
         *
         * @throws ConfigurationException if a table is missing or cannot produce a correct changelog. The message gives
         *     the fix
         */
        public <T> WakelineSource<T> build(TypeInformation<T> type, ChangeMapper<T> mapper) {
            if (patterns.isEmpty()) {
                throw new ConfigurationException("The source has no table. Call tables(...)");
            }
            SourceSettings settings = new SourceSettings(
                    log,
                    List.copyOf(patterns),
                    name == null ? "flink-" + UUID.randomUUID() : name,
                    name != null,
                    boundedness,
                    idleTimeout);
            ChangeLog opened = log.open();
            // Called only to reject an invalid consumer name.
            Path unused = opened.instanceDirectory(settings.consumer());
            LogState state = log.stateOf(opened);
            settings.check(state);
            List<TableSchema> tables =
                    settings.tablesOf(state).stream().map(LoggedTable::schema).toList();
            return new WakelineSource<>(
                    settings, type, maps.isEmpty() ? mapper : new MappedChanges<>(maps, mapper, tables));
        }
    }
}
