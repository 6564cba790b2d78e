package io.wakeline.cdc.kafka;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a {@link DebeziumFormat}. */
final class DebeziumMessages implements MessageFormat {
    private static final Logger LOG = LoggerFactory.getLogger(DebeziumMessages.class);

    private final DebeziumFormat format;
    private final @Nullable SchemaRegistry registry;
    private final Routing routing;
    private @Nullable SinkContext context;

    DebeziumMessages(DebeziumFormat format, @Nullable SchemaRegistry registry, Routing routing) {
        this.format = format;
        this.registry = registry;
        this.routing = routing;
    }

    @Override
    public void open(SinkContext opened) {
        context = opened;
    }

    @Override
    public List<String> problems(SinkContext checked, List<TableSchema> tables) {
        List<String> problems = partialRows(checked, tables);
        Optional.ofNullable(registry).ifPresent(remote -> problems.addAll(remote.problems()));
        return problems;
    }

    @Override
    public Plan plan(TableSchema table, String topic, BiConsumer<String, String> schemas) {
        SinkContext sink = requireNonNull(context);
        List<String> problems = partialRows(sink, List.of(table));
        if (!problems.isEmpty()) {
            throw new TableRefusedException(String.join("\n", problems));
        }
        DebeziumRows rows = new DebeziumRows(table, format, DebeziumFormat.Schemas.VALUE);
        table.columns().stream()
                .filter(column -> column.sent() && !rows.has(column))
                .forEach(column -> LOG.warn(
                        "Column {} of {} is left out, since Debezium does not know the type {}. To send it as text: {}",
                        column.name(),
                        table.table(),
                        column.type(),
                        Remedies.mapAsText(table.table(), column.name())));
        String name = routing.nameOf(table.table());
        DebeziumEnvelope envelope = new DebeziumEnvelope(
                sink.source().name(), Objects.requireNonNullElse(format.replaced(), sink.instance()));
        ConnectEncoder values =
                encoder(DebeziumEnvelope.schema(name, rows), DebeziumFormat.Schemas.VALUE, topic, new byte[0]);
        return new Plan(
                (change, out) -> {
                    try {
                        values.encode(envelope.of(change, rows), out);
                    } catch (ValueRefusedException unfit) {
                        throw new ChangeRefusedException(
                                change,
                                "The format " + format + " cannot hold a NULL of " + change
                                        + ", since its schema has that value as required",
                                null);
                    }
                },
                List.of());
    }

    @Override
    public Change afterKeyChange(Change update) {
        return update.insertHalf();
    }

    /** Some consumers, such as Flink, fail on a truncate, so none is sent needlessly. */
    @Override
    public boolean truncatesEmptyTopics() {
        return false;
    }

    @Override
    public byte @Nullable [] keyOfTruncate(Change truncate) {
        return hasConnectKeys() ? null : new JsonKeys(truncate.table(), routing).encode(truncate.key(), truncate);
    }

    @Override
    public Keys keys(TableSchema key, String topic, byte[] earlierPrefix) {
        if (!hasConnectKeys()) {
            return new JsonKeys(key.table(), routing);
        }
        DebeziumRows rows = new DebeziumRows(key, format, DebeziumFormat.Schemas.KEY);
        for (Column column : key.columns()) {
            if (!rows.has(column)) {
                throw new TableRefusedException("The key of " + key.table() + " has the column " + column.name()
                        + ", whose type Debezium does not know. Send it as text: "
                        + Remedies.mapAsText(key.table(), column.name()));
            }
        }
        ConnectSchema schema = rows.schema(routing.nameOf(key.table()) + ".Key");
        ConnectEncoder keys = encoder(schema, DebeziumFormat.Schemas.KEY, topic, earlierPrefix);
        ConnectEncoder plain = ConnectJson.plain(schema);
        return new Keys() {
            @Override
            public byte[] encode(Row row, Change change) {
                return keys.encode(rows.valuesOf(row, change));
            }

            @Override
            public byte[] prefix() {
                return keys.prefix();
            }

            @Override
            public List<Header> pointingTo(String which, Row row, Change change) {
                return List.of(
                        new RecordHeader("__debezium." + which + "key", plain.encode(rows.valuesOf(row, change))));
            }
        };
    }

    /** Plain JSON uses the sink's own key format, unless it replaces a Debezium connector. */
    private boolean hasConnectKeys() {
        return format.replaced() != null || format.hasSchemaIn(DebeziumFormat.Schemas.KEY);
    }

    private ConnectEncoder encoder(
            ConnectSchema schema, DebeziumFormat.Schemas part, String topic, byte[] earlierPrefix) {
        if (registry == null) {
            return format.hasSchemaIn(part) ? ConnectJson.withSchema(schema) : ConnectJson.plain(schema);
        }
        Schema avro;
        try {
            avro = ConnectAvro.schemaOf(schema);
        } catch (AvroRuntimeException unfit) {
            throw new TableRefusedException("There is no Avro schema for " + schema.name() + ": " + unfit.getMessage()
                    + ". Rename a column in a map");
        }
        boolean ofKey = part == DebeziumFormat.Schemas.KEY;
        String subject = topic + "-" + (routing.topic() != null ? avro.getFullName() : ofKey ? "key" : "value");
        // The schema id is part of a key's bytes, so a new id for the same layout would change every key.
        SchemaRegistry remote = registry;
        Predicate<SchemaRegistry.Version> fits = known -> hasSameLayout(known.schema(), avro);
        return new ConnectAvro(
                schema,
                ConnectAvro.idIn(earlierPrefix)
                        .flatMap(remote::find)
                        .filter(fits)
                        .or(() -> ofKey ? remote.latest(subject).filter(fits) : Optional.empty())
                        .map(SchemaRegistry.Version::id)
                        .orElseGet(() -> remote.register(subject, avro.toString())));
    }

    private static boolean hasSameLayout(String registered, Schema key) {
        try {
            Schema known = new Schema.Parser().parse(registered);
            return SchemaNormalization.toParsingForm(known).equals(SchemaNormalization.toParsingForm(key))
                    && meaningsOf(known).equals(meaningsOf(key));
        } catch (AvroRuntimeException notAvro) {
            return false;
        }
    }

    /** Returns each key field's logical type and scale, which Avro's parsing form omits. */
    private static List<String> meaningsOf(Schema key) {
        return key.getFields().stream()
                .map(field -> field.schema().getObjectProp("connect.name") + " "
                        + field.schema().getObjectProp("scale"))
                .toList();
    }

    private List<String> partialRows(SinkContext sink, List<TableSchema> tables) {
        List<TableSchema> partial =
                tables.stream().filter(table -> !table.identity().isEmpty()).toList();
        List<String> problems = new ArrayList<>();
        partial.forEach(table -> problems.add("The format " + format
                + " needs whole rows, since its readers take a missing field for NULL, but the source does not send the old rows of "
                + table.table() + ". " + Remedies.wholeRows(table)));
        if (!partial.isEmpty()) {
            problems.add(
                    "Changes that were logged before that stay partial. If the instance has reached any, reload the tables to skip them: "
                            + Remedies.reloadFor(
                                    sink.instance(),
                                    partial.stream().map(TableSchema::table).toList()));
        }
        return problems;
    }
}
