package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Sends the table {@code public.t} of a real PostgreSQL to a real Kafka, in runs that each end once caught up. */
abstract class PostgresToKafka {
    static final Duration PATIENCE = Duration.ofMinutes(1);

    final TestDatabase db = TestServer.shared().newDatabase();
    final TestBroker broker = TestBroker.shared();
    final Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()));
    final String prefix = UUID.randomUUID() + ".";
    final String topic = prefix + "public.t";
    CaptureRegistration tables = CaptureRegistration.of("public.*").wholeRows();

    @TempDir
    Path folder;

    @AfterEach
    void close() {
        admin.close();
        db.close();
    }

    KafkaSink.Builder sink() {
        return KafkaSink.builder(broker.address()).topicPrefix(prefix).partitions(3);
    }

    KafkaSink.Builder withSchemas() {
        return sink().debezium(DebeziumFormat.json().schemas(DebeziumFormat.Schemas.BOTH))
                .tombstones();
    }

    Pipeline.Builder pipeline(KafkaSink.Builder sink) {
        return Pipeline.builder(folder.resolve("data"))
                .source(db.source().build())
                .register(tables)
                .publish("kafka", sink.build());
    }

    void run(KafkaSink.Builder sink) {
        try (Pipeline running = pipeline(sink).start()) {
            running.awaitCaughtUp(PATIENCE);
        }
    }

    void reload() {
        Publisher.builder(ChangeLog.open(folder.resolve("data"))).name("kafka").reload("public.t");
    }

    void createCompacted(String name) throws Exception {
        admin.createTopics(List.of(new NewTopic(name, 3, (short) 1).configs(Map.of("cleanup.policy", "compact"))))
                .all()
                .get();
        await().until(() -> admin.listTopics().names().get().contains(name));
    }

    void delete(String name) throws Exception {
        admin.deleteTopics(List.of(name)).all().get();
        await().until(() -> !admin.listTopics().names().get().contains(name));
    }

    /** The values that compaction would keep, under their partitions and keys. */
    Map<String, String> compacted(String name) {
        Map<String, String> last = new HashMap<>();
        for (ConsumerRecord<byte[], byte[]> record : broker.records(name)) {
            last.compute(
                    record.partition() + " " + new String(record.key(), ISO_8859_1),
                    (key, earlier) -> record.value() == null ? null : new String(record.value(), UTF_8));
        }
        return last;
    }
}
