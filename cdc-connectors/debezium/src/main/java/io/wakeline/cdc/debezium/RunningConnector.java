package io.wakeline.cdc.debezium;

import io.debezium.connector.common.BaseSourceTask;
import io.debezium.connector.common.DebeziumTaskState;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.debezium.internal.StateHistory;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTaskContext;
import org.apache.kafka.connect.storage.OffsetStorageReader;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A connector's task, run with no Kafka Connect around it. It learns of progress only through {@link #acknowledge}. */
final class RunningConnector implements AutoCloseable {
    private final String key = UUID.randomUUID().toString();
    private final Preset preset;
    private final Map<String, String> properties;
    private final Deque<SourceRecord> arrived = new ArrayDeque<>();
    private final BaseSourceTask<?, ?> task;
    private @Nullable Map<String, ?> partition;

    /** Starts the connector. With an empty offset, it begins with a snapshot. */
    RunningConnector(Preset preset, Map<String, String> settings, Map<String, ?> offset, BridgeState state) {
        this.preset = preset;
        properties = new TreeMap<>(settings);
        properties.put(StateHistory.KEY, key);
        try {
            task = Class.forName(preset.connectorClass() + "Task")
                    .asSubclass(BaseSourceTask.class)
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException unfit) {
            throw new WakelineException("This source needs " + preset.coordinates(), unfit);
        }
        StateHistory.RUNNING.put(key, state);
        try {
            task.initialize(new Context(properties, offset));
            task.start(properties);
            if (task.getTaskState() != DebeziumTaskState.RUNNING) {
                throw new SocketException("the connector could not start");
            }
        } catch (RuntimeException | SocketException failure) {
            close();
            throw Failures.of(failure, preset);
        }
    }

    /** Waits a moment if nothing has arrived. */
    @Nullable
    SourceRecord next() {
        try {
            if (arrived.isEmpty()) {
                arrived.addAll(task.poll());
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new WakelineException("Capture was interrupted", interrupted);
        } catch (RuntimeException failure) {
            throw Failures.of(failure, preset);
        }
        SourceRecord record = arrived.poll();
        if (record != null) {
            partition = record.sourcePartition();
        }
        return record;
    }

    void acknowledge(Map<String, ?> offset) {
        try {
            if (partition != null) {
                task.commitRecord(new SourceRecord(partition, offset, "", null, null), null);
                task.commit();
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        try {
            task.stop();
        } catch (RuntimeException failure) {
            LoggerFactory.getLogger(RunningConnector.class).warn("The connector did not stop cleanly", failure);
        } finally {
            StateHistory.RUNNING.remove(key);
        }
    }

    /** A connector for one database has one partition, so it is given the one offset whatever it asks for. */
    private record Context(Map<String, String> configs, Map<String, ?> stored)
            implements SourceTaskContext, OffsetStorageReader {
        @Override
        public OffsetStorageReader offsetStorageReader() {
            return this;
        }

        @Override
        public @Nullable PluginMetrics pluginMetrics() {
            return null;
        }

        @Override
        public <T> @Nullable Map<String, Object> offset(Map<String, T> partition) {
            return stored.isEmpty() ? null : new HashMap<>(stored);
        }

        @Override
        public <T> Map<Map<String, T>, Map<String, Object>> offsets(Collection<Map<String, T>> partitions) {
            return stored.isEmpty()
                    ? Map.of()
                    : partitions.stream().collect(Collectors.toMap(Function.identity(), each -> new HashMap<>(stored)));
        }
    }
}
