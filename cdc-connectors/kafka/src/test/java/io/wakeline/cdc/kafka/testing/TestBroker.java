package io.wakeline.cdc.kafka.testing;

import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.utils.Time;

/** A real Kafka broker in this JVM, on loopback. */
public final class TestBroker {
    private static TestBroker shared;

    private final Properties properties = new Properties();
    private final int port = Programs.freePort();
    private KafkaRaftServer server;

    private TestBroker() throws IOException {
        Path home = Files.createTempDirectory("wakeline-kafka");
        String controller = "127.0.0.1:" + Programs.freePort();
        properties.load(new StringReader(String.join(
                "\n",
                "process.roles=broker,controller",
                "node.id=1",
                "controller.quorum.voters=1@" + controller,
                "listeners=PLAINTEXT://" + address() + ",CONTROLLER://" + controller,
                "controller.listener.names=CONTROLLER",
                "log.dirs=" + home.resolve("data"),
                "auto.create.topics.enable=false",
                "offsets.topic.replication.factor=1",
                "transaction.state.log.replication.factor=1",
                "transaction.state.log.min.isr=1",
                "transaction.state.log.num.partitions=1",
                "log.cleaner.dedupe.buffer.size=2097152",
                "broker.heartbeat.interval.ms=200",
                "broker.session.timeout.ms=3000")));
        try (OutputStream out = Files.newOutputStream(home.resolve("server.properties"))) {
            properties.store(out, "");
        }
        StorageTool.execute(
                new String[] {
                    "format",
                    "-t",
                    Uuid.randomUuid().toString(),
                    "-c",
                    home.resolve("server.properties").toString()
                },
                new PrintStream(OutputStream.nullOutputStream()));
        start();
        Runtime.getRuntime().addShutdownHook(new Thread(new FutureTask<>(() -> {
            server.shutdown();
            DurableFiles.deleteTree(home);
            return home;
        })));
    }

    /** It stops with the JVM. */
    public static synchronized TestBroker shared() {
        try {
            shared = shared == null ? new TestBroker() : shared;
            return shared;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public void restart() {
        server.shutdown();
        server.awaitShutdown();
        start();
    }

    /** All that a {@code read_committed} consumer can see now in the topics that start like this, each partition in order. */
    public void drain(String prefix, Consumer<ConsumerRecord<byte[], byte[]>> each) {
        try (var consumer = new KafkaConsumer<>(
                Map.of(
                        "bootstrap.servers",
                        address(),
                        "isolation.level",
                        "read_committed",
                        "fetch.max.wait.ms",
                        "10",
                        "max.poll.records",
                        "10000"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.listTopics().values().stream()
                    .flatMap(List::stream)
                    .filter(partition -> partition.topic().startsWith(prefix))
                    .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                    .toList();
            Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
                consumer.poll(Duration.ofMillis(20)).forEach(each);
            }
        }
    }

    public List<ConsumerRecord<byte[], byte[]>> records(String prefix) {
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        drain(prefix, records::add);
        return records;
    }

    private void start() {
        server = new KafkaRaftServer(KafkaConfig.fromProps(properties, false), Time.SYSTEM);
        server.startup();
    }
}
