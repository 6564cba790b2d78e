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
    private static final String SECRET = "a-secret-of-some-length";
    private static final String LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    private static TestBroker shared;

    private final Properties properties = new Properties();
    private final int port = Programs.freePort();
    private KafkaRaftServer server;

    private final int securePort = Programs.freePort();
    private final Path home = Files.createTempDirectory("wakeline-kafka");

    private TestBroker(boolean secured) throws IOException {
        String controller = "127.0.0.1:" + Programs.freePort();
        properties.load(new StringReader(String.join(
                "\n",
                "process.roles=broker,controller",
                "node.id=1",
                "controller.quorum.voters=1@" + controller,
                "listeners=PLAINTEXT://" + address() + ",CONTROLLER://" + controller,
                "controller.listener.names=CONTROLLER",
                "listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
                "log.dirs=" + home.resolve("data"),
                "auto.create.topics.enable=false",
                "offsets.topic.replication.factor=1",
                "transaction.state.log.replication.factor=1",
                "transaction.state.log.min.isr=1",
                "transaction.state.log.num.partitions=1",
                "log.cleaner.dedupe.buffer.size=2097152",
                "broker.heartbeat.interval.ms=200",
                "broker.session.timeout.ms=3000")));
        if (secured) {
            secure();
        }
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
            shared = shared == null ? new TestBroker(false) : shared;
            return shared;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /**
     * Another, which also listens with SASL_SSL for a user {@code cdc} who has no rights yet, and forgets an idle
     * transactional id after a second. At {@link #address} anybody may do anything.
     */
    public static TestBroker secured() throws IOException {
        return new TestBroker(true);
    }

    /** The client's settings for that user. */
    public Map<String, String> login() {
        return Map.of(
                "bootstrap.servers",
                "localhost:" + securePort,
                "security.protocol",
                "SASL_SSL",
                "ssl.truststore.location",
                home.resolve("broker.p12").toString(),
                "ssl.truststore.password",
                SECRET,
                "sasl.mechanism",
                "PLAIN",
                "sasl.jaas.config",
                LOGIN + "username=\"cdc\" password=\"" + SECRET + "\";");
    }

    private void secure() {
        Programs.start(
                        home,
                        List.of((Programs.JAVA.replaceFirst("java$", "keytool")
                                        + " -genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost -keystore broker.p12 -storepass "
                                        + SECRET)
                                .split(" ")))
                .succeed();
        properties.putAll(Map.of(
                "listeners",
                properties.get("listeners") + ",SASL_SSL://127.0.0.1:" + securePort,
                "advertised.listeners",
                "PLAINTEXT://" + address() + ",SASL_SSL://localhost:" + securePort,
                "ssl.keystore.location",
                home.resolve("broker.p12").toString(),
                "ssl.keystore.password",
                SECRET,
                "sasl.enabled.mechanisms",
                "PLAIN",
                "listener.name.sasl_ssl.plain.sasl.jaas.config",
                LOGIN + "user_cdc=\"" + SECRET + "\";",
                "authorizer.class.name",
                "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "super.users",
                "User:ANONYMOUS",
                "transactional.id.expiration.ms",
                "1000",
                "transaction.remove.expired.transaction.cleanup.interval.ms",
                "200"));
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public void restart() {
        server.shutdown();
        server.awaitShutdown();
        start();
    }

    /** All that a {@code read_committed} consumer can see now in the topics that start like this, each partition in order. The sink's own topics count only if the prefix says so. */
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
                    .filter(partition -> partition.topic().startsWith(prefix)
                            && (prefix.contains("wakeline-")
                                    || !partition.topic().contains("wakeline-")))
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
