package io.wakeline.cdc.kafka;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Remedies;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import io.wakeline.cdc.spi.io.ByteWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Debezium's envelope with no schema, and its values as Debezium gives them with decimals as strings: dates in days, and
 * times and timestamps in milliseconds up to a precision of 3, in microseconds up to 6, and in nanoseconds beyond.
 */
final class DebeziumJson implements MessageFormat {
    private static final JsonFactory FACTORY = new JsonFactory();

    private String name = "";

    @Override
    public void open(SinkContext context) {
        name = context.instance();
    }

    @Override
    public List<String> problems(SinkContext context, List<TableSchema> tables) {
        List<String> problems =
                new ArrayList<>(tables.stream().flatMap(DebeziumJson::problems).toList());
        List<TableName> partial = tables.stream()
                .filter(table -> !table.identity().isEmpty())
                .map(TableSchema::table)
                .toList();
        if (!partial.isEmpty()) {
            problems.add(reload(context.instance(), partial));
        }
        return problems;
    }

    @Override
    public Plan plan(TableSchema table, String topic, BiConsumer<String, String> schemas) {
        List<String> problems = new ArrayList<>(problems(table).toList());
        if (!table.identity().isEmpty()) {
            problems.add(reload(name, List.of(table.table())));
        }
        if (!problems.isEmpty()) {
            throw new TableRefusedException(String.join("\n", problems));
        }
        return new Plan(this::encode, List.of());
    }

    private static Stream<String> problems(TableSchema table) {
        String needs =
                "The format debezium-json needs whole rows, since its readers take a missing field for NULL, but the source does not send ";
        return Stream.concat(
                Stream.of(needs + "the old rows of " + table.table() + ". Run: " + table.beforeImageRemedy())
                        .filter(text -> !table.identity().isEmpty()),
                table.columns().stream()
                        .filter(column -> !column.sent())
                        .map(column -> needs + "the generated column " + column.name() + " of " + table.table()
                                + ". Leave it out: "
                                + Remedies.mapWithout(
                                        table.table(),
                                        table.columns().stream()
                                                .filter(each -> !each.sent())
                                                .map(Column::name)
                                                .toArray(String[]::new))));
    }

    private static String reload(String instance, List<TableName> tables) {
        return "Changes that were logged before that SQL stay partial. If the instance has met any, have it pass over them until a new load: "
                + Remedies.reloadFor(instance, tables);
    }

    @Override
    public Change afterKeyChange(Change update) {
        return update.insertHalf();
    }

    private void encode(Change change, ByteWriter out) {
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            json.writeStartObject();
            write("before", change.before(), change, json);
            write("after", change.after(), change, json);
            json.writeObjectFieldStart("source");
            json.writeStringField("connector", "wakeline");
            json.writeStringField("name", name);
            json.writeNumberField("ts_ms", change.committedAt().toEpochMilli());
            json.writeStringField("snapshot", Boolean.toString(change.operation() == Operation.LOAD));
            json.writeStringField("schema", change.table().schema());
            json.writeStringField("table", change.table().name());
            json.writeNumberField("txId", change.transaction());
            json.writeStringField("sequence", change.position().toString());
            json.writeEndObject();
            json.writeStringField(
                    "op",
                    switch (change.operation()) {
                        case LOAD -> "r";
                        case INSERT -> "c";
                        case UPDATE -> "u";
                        case DELETE -> "d";
                        case TRUNCATE -> "t";
                    });
            json.writeNumberField("ts_ms", System.currentTimeMillis());
            json.writeNullField("transaction");
            json.writeEndObject();
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + change + " as JSON", failure);
        }
    }

    private static void write(String field, Row row, Change change, JsonGenerator json) throws IOException {
        if (row.isEmpty()) {
            json.writeNullField(field);
            return;
        }
        json.writeObjectFieldStart(field);
        for (Cell cell : row) {
            if (cell.isPresent()) {
                json.writeFieldName(cell.column().name());
                try {
                    write(cell, json);
                } catch (ValueRefusedException | ArithmeticException unfit) {
                    throw new UnfitValueException("The format debezium-json", cell.column(), change);
                }
            } else if (!cell.column().derived()) {
                throw new UnfitValueException(
                        "The format debezium-json",
                        cell.column(),
                        change,
                        "The source did not send it. Leave it out: "
                                + Remedies.mapWithout(
                                        change.table(), cell.column().name()));
            }
        }
        json.writeEndObject();
    }

    private static void write(Cell cell, JsonGenerator json) throws IOException {
        if (cell.isNull()) {
            json.writeNull();
            return;
        }
        if (cell.isSpecial()) {
            throw new ValueRefusedException();
        }
        switch (cell.kind()) {
            case BOOLEAN -> json.writeBoolean(cell.asBoolean());
            case INT16, INT32, INT64 -> json.writeNumber(cell.asLong());
            case FLOAT32 -> json.writeNumber(cell.asFloat());
            case FLOAT64 -> json.writeNumber(cell.asDouble());
            case DATE -> json.writeNumber(cell.epochDay());
            case TIME -> json.writeNumber(count(0, cell.nanoOfDay(), cell));
            case TIMESTAMP -> json.writeNumber(count(cell.epochSecond(), cell.nano(), cell));
            default -> json.writeString(cell.asText());
        }
    }

    private static long count(long seconds, long nanos, Cell cell) {
        int precision = cell.column().type().precision();
        long unit = precision > 6 ? 1 : precision > 3 || precision == ColumnType.UNLIMITED ? 1000 : 1_000_000;
        if (nanos % unit != 0) {
            throw new ValueRefusedException();
        }
        return Math.addExact(Math.multiplyExact(seconds, 1_000_000_000 / unit), nanos / unit);
    }
}
