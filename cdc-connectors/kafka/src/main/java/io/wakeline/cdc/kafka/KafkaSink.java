package io.wakeline.cdc.kafka;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.avro.AvroEncoding;
import io.wakeline.cdc.avro.AvroFormat;
import io.wakeline.cdc.avro.AvroLayout;
import io.wakeline.cdc.spi.ChangeSink;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Publishes to Kafka exactly once, for consumers that set {@code isolation.level=read_committed}. The checkpoint is
 * committed in the same Kafka transaction as the messages. A second publisher of the same instance fences the first.
 */
public final class KafkaSink {
    private KafkaSink() {}

    /** Starts to set up a sink for the cluster at these addresses, such as {@code localhost:9092}. */
    public static Builder builder(String bootstrapServers) {
        return new Builder().property("bootstrap.servers", bootstrapServers);
    }

    /** By default: flat Avro, a topic for each table, and the schemas in Kafka itself. */
    public static final class Builder {
        private static final Set<String> OURS = Set.of("enable.idempotence", "key.serializer", "value.serializer");

        private final Map<String, String> properties = new HashMap<>();
        private AvroFormat avro = AvroFormat.of(AvroLayout.FLAT);
        private @Nullable DebeziumFormat debezium;
        private @Nullable String registry;
        private @Nullable String topic;
        private String prefix = "";
        private Optional<Integer> partitions = Optional.empty();
        private Optional<Boolean> tombstones = Optional.empty();
        private @Nullable Outbox outbox;

        private Builder() {}

        /** Any setting of Kafka's clients, such as those for TLS and SASL, or a {@code transactional.id} that no other instance has. */
        public Builder property(String name, String value) {
            properties.put(name, value);
            return this;
        }

        /** Writes each change in this Avro format. */
        public Builder avro(AvroFormat format) {
            avro = format;
            debezium = null;
            return this;
        }

        /** Short for {@code debezium(DebeziumFormat.json())}. */
        public Builder debeziumJson() {
            return debezium(DebeziumFormat.json());
        }

        /** Writes Debezium's messages. */
        public Builder debezium(DebeziumFormat format) {
            debezium = format;
            return this;
        }

        /** Sends the events of an outbox, each as its row describes it, in place of changes. */
        public Builder outbox(Outbox events) {
            outbox = events;
            return this;
        }

        /** Registers schemas through Confluent's REST API, and uses its wire format. The URL may hold {@code user:password@}, as it is or percent-encoded. */
        public Builder schemaRegistry(String url) {
            registry = url;
            return this;
        }

        /** Sends all tables to this one topic. */
        public Builder topic(String name) {
            topic = name;
            return this;
        }

        /** Stands before each table's topic and the sink's own, which tells apart databases that have tables of the same name. */
        public Builder topicPrefix(String text) {
            prefix = text;
            return this;
        }

        /** For the topics that it creates; the broker's default otherwise. */
        public Builder partitions(int count) {
            partitions = Optional.of(count);
            return this;
        }

        /** Follows each delete with a message that has no value, so that compaction can remove the key. */
        public Builder tombstones() {
            tombstones = Optional.of(true);
            return this;
        }

        /** That is the default, except {@linkplain DebeziumFormat#replacing in a connector's place}. */
        public Builder withoutTombstones() {
            tombstones = Optional.of(false);
            return this;
        }

        /** Reports every mistake in the settings at once, and connects to nothing. */
        public ChangeSink build() {
            List<String> problems = new ArrayList<>();
            properties.keySet().stream()
                    .filter(OURS::contains)
                    .forEach(name -> problems.add("The sink sets " + name + " itself. Leave it out"));
            if (properties.getOrDefault("bootstrap.servers", "").isBlank()) {
                problems.add("The Kafka sink needs the property bootstrap.servers");
            }
            if (!prefix.matches("[\\w.-]{0,100}") || (topic != null && !Routing.isLegal(topic))) {
                problems.add("A topic and a prefix may hold only ASCII letters, digits, '.', '_' and '-'");
            }
            if (partitions.orElse(1) < 1) {
                problems.add("A topic needs at least one partition");
            }
            if (registry != null && (debezium != null ? !debezium.isAvro() : avro.encoding() != AvroEncoding.BINARY)) {
                problems.add("A schema registry needs Avro in its binary encoding");
            } else if (registry == null && debezium != null && debezium.isAvro()) {
                problems.add("The format debezium-avro needs a schemaRegistry");
            }
            String replaced = debezium == null ? null : debezium.replaced();
            if (replaced != null && (!Routing.isLegal(replaced) || topic != null)) {
                problems.add(
                        "To replace a connector, give its topic.prefix, of ASCII letters, digits, '.', '_' and '-', and no topic of your own");
            }
            Routing routing = new Routing(topic, prefix, partitions, tombstones.orElse(replaced != null), replaced);
            OutboxMessenger events = outbox == null ? null : outbox.messenger(routing);
            if (events != null) {
                problems.addAll(events.mistakes());
                if (registry != null || routing.tombstones()) {
                    problems.add("An outbox sends its payloads as they are, with no schema registry and no tombstones");
                }
            }
            ConfigurationException.throwIfAny(problems);
            return new TransactionalSink(
                    new Clients(properties),
                    routing,
                    events != null ? events : new ChangeMessenger(routing, format(routing)));
        }

        private MessageFormat format(Routing routing) {
            SchemaRegistry remote = registry == null ? null : new SchemaRegistry(registry);
            return debezium != null
                    ? new DebeziumMessages(debezium, remote, routing)
                    : new AvroMessages(avro, remote, routing);
        }
    }
}
