package io.wakeline.cdc.cli;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.kafka.testing.TestBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Saves the shared broker's topics in a JSON file, and restores them in a later run's broker. */
final class StoredTopics {
    record Topic(String name, int partitions, String cleanupPolicy, List<Message> messages) {}

    @SuppressWarnings("ArrayRecordComponent") // Messages are never compared.
    record Message(int partition, byte[] key, byte[] value, Map<String, byte[]> headers) {}

    private StoredTopics() {}

    static void save(Path file) throws IOException, ExecutionException, InterruptedException {
        List<Topic> topics = new ArrayList<>();
        try (Admin admin = Admin.create(broker())) {
            for (TopicDescription topic : admin.describeTopics(
                            admin.listTopics().names().get())
                    .allTopicNames()
                    .get()
                    .values()) {
                ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
                String policy = admin.describeConfigs(List.of(resource))
                        .all()
                        .get()
                        .get(resource)
                        .get("cleanup.policy")
                        .value();
                List<Message> messages = TestBroker.shared().records(topic.name()).stream()
                        .filter(record -> record.topic().equals(topic.name()))
                        .map(StoredTopics::messageOf)
                        .toList();
                topics.add(new Topic(topic.name(), topic.partitions().size(), policy, messages));
            }
        }
        new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(file.toFile(), topics);
    }

    static void restore(Path file) throws IOException, ExecutionException, InterruptedException {
        restore(List.of(new ObjectMapper().readValue(file.toFile(), Topic[].class)));
    }

    static void restore(List<Topic> topics) throws ExecutionException, InterruptedException {
        try (Admin admin = Admin.create(broker());
                var producer = new KafkaProducer<>(broker(), new ByteArraySerializer(), new ByteArraySerializer())) {
            admin.createTopics(topics.stream()
                            .map(topic -> new NewTopic(topic.name(), topic.partitions(), (short) 1)
                                    .configs(Map.of("cleanup.policy", topic.cleanupPolicy())))
                            .toList())
                    .all()
                    .get();
            for (Topic topic : topics) {
                for (Message message : topic.messages()) {
                    var record =
                            new ProducerRecord<>(topic.name(), message.partition(), message.key(), message.value());
                    message.headers().forEach(record.headers()::add);
                    producer.send(record).get();
                }
            }
        }
    }

    private static Message messageOf(ConsumerRecord<byte[], byte[]> record) {
        Map<String, byte[]> headers = new LinkedHashMap<>();
        record.headers().forEach(header -> headers.put(header.key(), header.value()));
        return new Message(record.partition(), record.key(), record.value(), headers);
    }

    private static Map<String, Object> broker() {
        return Map.of("bootstrap.servers", TestBroker.shared().address());
    }
}
