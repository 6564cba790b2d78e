package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SinkContext;
import java.util.HexFormat;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Which topic and partition a change goes to.
 *
 * @param topic the one topic of all tables, or null for a topic each
 * @param replaced the {@code topic.prefix} of the Debezium connector whose topics and partitions these are, or null
 */
record Routing(
        @Nullable String topic,
        String prefix,
        Optional<Integer> partitions,
        boolean tombstones,
        @Nullable String replaced) {
    static final String SCHEMA_TOPIC = "wakeline-schemas";

    private static final String CHECKPOINT_TOPIC = "wakeline-checkpoint-";
    private static final Pattern ESCAPED_IN_KEY = Pattern.compile("--|-2e");
    private static final int MAX_LENGTH = 249;
    private static final Pattern LEGAL = Pattern.compile("(?!\\.\\.?$)[\\w.-]{1," + MAX_LENGTH + "}");

    /** Each instance has its own topic, since another instance's open transaction would block reads of a shared one. */
    String checkpointTopic(SinkContext context) {
        return shortened(prefix + unprefixedCheckpointTopic(context));
    }

    /**
     * The topic for the state parts of a checkpoint. It is read in full at each start, so the checkpoint's head, which
     * is written at every commit, goes to the checkpoint topic instead.
     */
    String stateTopic(SinkContext context) {
        return shortened(prefix + unprefixedCheckpointTopic(context) + ".state");
    }

    /**
     * Returns the {@linkplain SinkContext#key key} that a checkpoint topic belongs to, or empty for any other topic.
     */
    Optional<String> checkpointKeyOf(String name) {
        return Optional.of(name)
                .filter(topic -> topic.startsWith(prefix + CHECKPOINT_TOPIC) && !topic.endsWith(".state"))
                .map(topic -> ESCAPED_IN_KEY
                        .matcher(topic.substring((prefix + CHECKPOINT_TOPIC).length()))
                        .replaceAll(escaped -> escaped.group().equals("--") ? "-" : "."));
    }

    /** Where format 1 kept the checkpoint, whatever the prefix. */
    static String unprefixedCheckpointTopic(SinkContext context) {
        return CHECKPOINT_TOPIC + context.key().replace("-", "--").replace(".", "-2e");
    }

    String schemaTopic() {
        return prefix + SCHEMA_TOPIC;
    }

    NewTopic newTopicOf(TableName table) {
        return new NewTopic(topicOf(table), partitions, Optional.empty());
    }

    String topicOf(TableName table) {
        return topic != null ? topic : nameOf(table);
    }

    /**
     * Kafka treats '.' and '_' as equal, so underscores in a schema's name are escaped. Otherwise {@code a_b.c} would
     * collide with {@code a.b_c}.
     */
    String nameOf(TableName table) {
        if (replaced == null) {
            return shortened(prefix + escape(table.schema(), "") + "." + escape(table.name(), "_"));
        }
        StringBuilder name = new StringBuilder(prefix + replaced + "." + table.schema() + "." + table.name());
        for (int at = 0; at < name.length(); at++) {
            if (!LEGAL.matcher("_" + name.charAt(at)).matches()) {
                name.setCharAt(at, '_');
            }
        }
        return name.substring(0, Math.min(name.length(), MAX_LENGTH));
    }

    static boolean isLegal(String topic) {
        return LEGAL.matcher(topic).matches();
    }

    private static String shortened(String name) {
        return name.length() <= MAX_LENGTH
                ? name
                : name.substring(0, 200) + "--" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
    }

    /**
     * Whether the table's messages have keys. A deferrable key can be on two rows at once, so it cannot identify a row.
     * It is used only when replacing Debezium, which uses it anyway.
     */
    boolean isKeyed(TableSchema table) {
        return (replaced != null || !table.deferrableKey()) && !table.keyless();
    }

    /**
     * Picks the partition from the key's values alone, so that renaming or widening a column moves no key. A table with
     * no key uses one partition. When replacing a connector, it hashes the key's bytes, as Kafka's partitioner does.
     */
    int partitionOf(TableName table, @Nullable Row key, byte @Nullable [] keyBytes, int partitions) {
        if (partitions == 1) {
            return 0;
        } else if (replaced != null && keyBytes != null) {
            return Utils.toPositive(Utils.murmur2(keyBytes)) % partitions;
        }
        int columns = key == null ? 0 : key.schema().columns().size();
        ByteWriter values = new ByteWriter();
        for (int index = 0; key != null && index < columns; index++) {
            Cell cell = key.cell(index);
            values.writeAscii(index == 0 ? "" : "\0");
            if (!cell.hasValue()) {
                values.writeAscii(cell.toString());
            } else if (cell.kind() == ValueKind.DECIMAL && !cell.isSpecial()) {
                values.writeAscii(cell.asDecimal().stripTrailingZeros().toPlainString());
            } else {
                cell.writeText(values);
            }
        }
        return Utils.toPositive(Utils.murmur2(columns == 0 ? table.toString().getBytes(UTF_8) : values.toByteArray()))
                % partitions;
    }

    private static String escape(String name, String alsoPlain) {
        StringBuilder escaped = new StringBuilder();
        for (byte next : name.getBytes(UTF_8)) {
            boolean plain = next > 0 && (Character.isLetterOrDigit(next) || alsoPlain.indexOf(next) >= 0);
            escaped.append(
                    plain ? String.valueOf((char) next) : "-" + HexFormat.of().toHexDigits(next));
        }
        return escaped.toString();
    }
}
