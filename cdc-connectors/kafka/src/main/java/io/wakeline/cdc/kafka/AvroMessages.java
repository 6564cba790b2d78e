package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.avro.AvroEncoder;
import io.wakeline.cdc.avro.AvroEncoding;
import io.wakeline.cdc.avro.AvroFormat;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.avro.Schema;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Avro, with the schema's hash in a header or, with a registry, its id in Confluent's five leading bytes. */
final class AvroMessages implements MessageFormat {
    /** Names the schema topic. Only set if that is not {@link Routing#SCHEMA_TOPIC}. */
    static final String TOPIC_HEADER = "wakeline.schema.topic";

    static final String BINARY_HEADER = "wakeline.schema";
    static final String JSON_HEADER = "wakeline.schema.json";

    private final AvroFormat format;
    private final AvroEncoder encoder;
    private final @Nullable SchemaRegistry registry;
    private final Routing routing;

    AvroMessages(AvroFormat format, @Nullable SchemaRegistry registry, Routing routing) {
        this.format = format;
        this.encoder = AvroEncoder.of(format);
        this.registry = registry;
        this.routing = routing;
    }

    @Override
    public void open(SinkContext context) {
        encoder.open(context);
    }

    @Override
    public List<String> problems(SinkContext context, List<TableSchema> tables) {
        return registry == null ? List.of() : registry.problems();
    }

    @Override
    public boolean keepsSchemasInKafka() {
        return registry == null;
    }

    @Override
    public Keys keys(TableSchema key, String topic, byte[] earlierPrefix) {
        return new JsonKeys(key.table(), routing);
    }

    @Override
    public byte[] keyOfTruncate(Change truncate) {
        return new JsonKeys(truncate.table(), routing).encode(truncate.key(), truncate);
    }

    @Override
    public Plan plan(TableSchema table, String topic, BiConsumer<String, String> schemas) {
        Schema schema = encoder.schema(table);
        if (registry == null) {
            String hash = AvroEncoder.hash(schema);
            schemas.accept(hash, schema.toString());
            Header naming = new RecordHeader(
                    format.encoding() == AvroEncoding.JSON ? JSON_HEADER : BINARY_HEADER, hash.getBytes(UTF_8));
            return new Plan(
                    encoder,
                    routing.prefix().isEmpty()
                            ? List.of(naming)
                            : List.of(
                                    naming,
                                    new RecordHeader(
                                            TOPIC_HEADER, routing.schemaTopic().getBytes(UTF_8))));
        }
        int id = registry.register(
                topic + "-" + (routing.topic() != null ? schema.getFullName() : "value"), schema.toString());
        return new Plan(
                (change, out) -> {
                    out.write(0);
                    out.writeInt(id);
                    encoder.encode(change, out);
                },
                List.of());
    }
}
