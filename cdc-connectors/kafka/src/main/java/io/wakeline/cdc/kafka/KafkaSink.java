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

    /** Sets up a Kafka sink. The defaults are flat Avro, one topic per table, and schemas stored in a Kafka topic. */
    public static final class Builder {
        private static final Set<String> RESERVED_PROPERTIES =
                Set.of("enable.idempotence", "key.serializer", "value.serializer");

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

        /**
         * Sets a property of Kafka's clients, such as those for TLS and SASL. If you set {@code transactional.id}, each
         * instance needs a different one.
         */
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

        /** Writes each change in Debezium's message format. */
        public Builder debezium(DebeziumFormat format) {
            debezium = format;
            return this;
        }

        /** Sends outbox events instead of changes. Each inserted row describes one message. */
        public Builder outbox(Outbox events) {
            outbox = events;
            return this;
        }

        /**
         * Registers schemas through Confluent's REST API, and uses its wire format. The URL may include
         * {@code user:password@}, either plain or percent-encoded.
         */
        public Builder schemaRegistry(String url) {
            registry = url;
            return this;
        }

        /** Sends all tables to this one topic. */
        public Builder topic(String name) {
            topic = name;
            return this;
        }

        /**
         * Adds a prefix to each table's topic and to the sink's internal topics. Use it to separate databases that have
         * tables of the same name.
         */
        public Builder topicPrefix(String text) {
            prefix = text;
            return this;
        }

        /** Sets the number of partitions of the data topics that the sink creates. By default the broker decides. */
        public Builder partitions(int count) {
            partitions = Optional.of(count);
            return this;
        }

        /** Follows each delete with a tombstone, a message with no value, so that compaction can remove the key. */
        public Builder tombstones() {
            tombstones = Optional.of(true);
            return this;
        }

        /**
         * Sends no tombstone after a delete. This is the default, except when
         * {@linkplain DebeziumFormat#replacing replacing a Debezium connector}.
         */
        public Builder withoutTombstones() {
            tombstones = Optional.of(false);
            return this;
        }

        /** Builds the sink, or reports every mistake in the settings at once. It does not connect yet. */
        public ChangeSink build() {
            List<String> problems = new ArrayList<>();
            properties.keySet().stream()
                    .filter(RESERVED_PROPERTIES::contains)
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
