package io.wakeline.cdc.kafka.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.RecordChangeEvent;
import io.debezium.engine.format.ChangeEventFormat;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;

/** Debezium's real PostgreSQL connector, with the part of a Kafka Connect worker: it converts each record, and a plain producer sends it. */
public final class DebeziumConnector implements AutoCloseable {
    /** Turns a key or a value into bytes. */
    public interface Converter {
        byte[] convert(String topic, Schema schema, Object value);
    }

    /** Where its messages go, and in what form. The prefix stands before the connector's own topics. */
    public record Output(String broker, String prefix, int partitions, Converter keys, Converter values) {}

    private final Output output;
    private final DebeziumEngine<RecordChangeEvent<SourceRecord>> engine;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Set<String> topics = new HashSet<>();
    private final AtomicLong sent = new AtomicLong();
    private final Thread thread;
    private volatile Throwable failure;

    /** The name is its {@code topic.prefix} and that of its slot, which may exist. */
    public DebeziumConnector(TestDatabase db, String name, Path offsets, Map<String, String> settings, Output output) {
        this.output = output;
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "name",
                name,
                "topic.prefix",
                name,
                "slot.name",
                name,
                "connector.class",
                "io.debezium.connector.postgresql.PostgresConnector",
                "plugin.name",
                "pgoutput",
                "database.hostname",
                "127.0.0.1",
                "database.port",
                String.valueOf(db.port()),
                "database.user",
                "postgres",
                "database.dbname",
                db.name(),
                "offset.storage.file.filename",
                offsets.toString()));
        properties.put("message.prefix.exclude.list", "wakeline_.*");
        properties.putAll(settings);
        // The settings that a worker gives its producers.
        producer = new KafkaProducer<>(
                Map.of(
                        "bootstrap.servers",
                        output.broker(),
                        "enable.idempotence",
                        "false",
                        "max.in.flight.requests.per.connection",
                        "1"),
                new ByteArraySerializer(),
                new ByteArraySerializer());
        engine = DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                .using(properties)
                .using((success, message, cause) -> failure = cause)
                .notifying((events, committer) -> {
                    events.forEach(event -> send(event.record()));
                    producer.flush();
                    for (RecordChangeEvent<SourceRecord> event : events) {
                        committer.markProcessed(event);
                    }
                    committer.markBatchFinished();
                    sent.addAndGet(events.size());
                })
                .build();
        thread = new Thread(engine);
        thread.start();
    }

    public static Converter json(boolean schemas) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("schemas.enable", schemas), false);
        return converter::fromConnectData;
    }

    /** How many messages Kafka has. */
    public long sent() {
        if (failure != null) {
            throw new IllegalStateException(failure);
        }
        return sent.get();
    }

    private void send(SourceRecord record) {
        String topic = output.prefix() + record.topic();
        if (topics.add(topic)) {
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", output.broker()))) {
                NewTopic wanted = new NewTopic(topic, Optional.of(output.partitions()), Optional.empty());
                admin.createTopics(List.of(wanted))
                        .all()
                        .toCompletionStage()
                        .exceptionally(refusal -> {
                            assertThat(refusal).hasStackTraceContaining("already exists");
                            return null;
                        })
                        .toCompletableFuture()
                        .join();
            }
        }
        ProducerRecord<byte[], byte[]> message = new ProducerRecord<>(
                topic,
                record.key() == null ? null : output.keys().convert(record.topic(), record.keySchema(), record.key()),
                record.value() == null
                        ? null
                        : output.values().convert(record.topic(), record.valueSchema(), record.value()));
        record.headers()
                .forEach(header -> message.headers()
                        .add(
                                header.key(),
                                new SimpleHeaderConverter()
                                        .fromConnectHeader(topic, header.key(), header.schema(), header.value())));
        Future<?> unused = producer.send(message, (metadata, cause) -> failure = cause == null ? failure : cause);
    }

    @Override
    public void close() throws IOException {
        try (producer) {
            engine.close();
            Uninterruptibles.joinUninterruptibly(thread);
        }
    }
}
