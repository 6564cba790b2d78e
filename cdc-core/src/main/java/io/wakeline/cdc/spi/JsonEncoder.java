package io.wakeline.cdc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import java.io.IOException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes a change as one JSON object with no line break in it.
 *
 * <pre>
 * {"position":"...","transaction":17,"committedAt":"2026-01-05T10:00:00.123456Z","table":"public.orders",
 *  "op":"update","before":{"id":1},"after":{"id":1,"note":null}}
 * </pre>
 *
 * A cell that is not present is left out, and an image that the operation lacks is null. Booleans, integers and finite
 * floats are JSON's own; any other value is its {@linkplain Cell#asText text}. A stale change also has
 * {@code "stale":true}.
 */
public final class JsonEncoder implements ChangeEncoder {
    private static final JsonFactory FACTORY = new JsonFactory();
    private static final DateTimeFormatter MICROSECONDS =
            new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

    private final ByteWriter text = new ByteWriter();
    private final Map<TableName, String> tableNames = new HashMap<>();
    private Instant time = Instant.EPOCH;
    private String timeText = MICROSECONDS.format(time);

    @Override
    public void encode(Change change, ByteWriter out) {
        Operation operation = change.operation();
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            begin(change, operation.toString(), json);
            json.writeFieldName("before");
            write(operation == Operation.UPDATE || operation == Operation.DELETE ? change.before() : null, json);
            json.writeFieldName("after");
            write(operation == Operation.DELETE || operation == Operation.TRUNCATE ? null : change.after(), json);
            if (change.stale()) {
                json.writeBooleanField("stale", true);
            }
            json.writeEndObject();
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + change + " as JSON", failure);
        }
    }

    /** Writes a notice that {@linkplain TableNotice#fillsRows fills rows} as the operation {@code backfill}, with the values in {@code after}. */
    public void encodeBackfill(TableNotice notice, ByteWriter out) {
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            begin(notice, TableNotice.BACKFILL, json);
            json.writeNullField("before");
            json.writeFieldName("after");
            write(notice.backfill(), json);
            json.writeEndObject();
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + notice + " as JSON", failure);
        }
    }

    /**
     * Writes a notice that {@linkplain TableNotice#replacesPartition replaces a partition} as the operation {@code clear},
     * with {@code "bounds":[{"column":"region","in":["north"]},{"column":"day","from":"2026-01-01","to":null}]}.
     */
    public void encodeClear(TableNotice notice, ByteWriter out) {
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            begin(notice, "clear", json);
            json.writeNullField("before");
            json.writeNullField("after");
            json.writeArrayFieldStart("bounds");
            for (Bounds.Condition condition : notice.bounds().conditions()) {
                write(condition, json);
            }
            json.writeEndArray();
            json.writeEndObject();
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + notice + " as JSON", failure);
        }
    }

    private void write(Bounds.Condition condition, JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeStringField("column", condition.column().name());
        if (condition instanceof Bounds.Range range) {
            writeEnd("from", range.from().map(range::cell), json);
            writeEnd("to", range.to().map(range::cell), json);
        } else {
            json.writeArrayFieldStart("in");
            for (Object value : ((Bounds.OneOf) condition).values()) {
                write(condition.cell(value), json);
            }
            json.writeEndArray();
        }
        json.writeEndObject();
    }

    private void writeEnd(String name, Optional<Cell> end, JsonGenerator json) throws IOException {
        json.writeFieldName(name);
        if (end.isPresent()) {
            write(end.get(), json);
        } else {
            json.writeNull();
        }
    }

    private void begin(LogEntry entry, String operation, JsonGenerator json) throws IOException {
        if (!entry.committedAt().equals(time)) {
            time = entry.committedAt();
            timeText = MICROSECONDS.format(time);
        }
        json.writeStartObject();
        json.writeStringField("position", entry.position().toString());
        json.writeNumberField("transaction", entry.transaction());
        json.writeStringField("committedAt", timeText);
        json.writeStringField("table", tableNames.computeIfAbsent(entry.table(), TableName::toString));
        json.writeStringField("op", operation);
    }

    private void write(@Nullable Row row, JsonGenerator json) throws IOException {
        if (row == null) {
            json.writeNull();
            return;
        }
        json.writeStartObject();
        for (int index = 0; index < row.schema().columns().size(); index++) {
            Cell cell = row.cell(index);
            if (cell.isPresent()) {
                json.writeFieldName(cell.column().name());
                write(cell, json);
            }
        }
        json.writeEndObject();
    }

    /** The cells that are present, as one object. */
    public String toText(Row row) {
        return new String(encode(row), UTF_8);
    }

    /** The same in UTF-8. */
    public byte[] encode(Row row) {
        ByteWriter out = new ByteWriter();
        try (JsonGenerator json = FACTORY.createGenerator(out)) {
            write(row, json);
        } catch (IOException failure) {
            throw WakelineException.cannot("write a row of " + row.schema().table() + " as JSON", failure);
        }
        return out.toByteArray();
    }

    private void write(Cell cell, JsonGenerator json) throws IOException {
        if (cell.isNull()) {
            json.writeNull();
            return;
        }
        if (cell.isSpecial()) {
            json.writeString(cell.asText());
            return;
        }
        switch (cell.kind()) {
            case BOOLEAN -> json.writeBoolean(cell.asBoolean());
            case INT16, INT32, INT64 -> json.writeNumber(cell.asLong());
            case FLOAT32 -> json.writeNumber(cell.asFloat());
            case FLOAT64 -> json.writeNumber(cell.asDouble());
            case TEXT, OTHER -> {
                cell.writeBytes(text);
                json.writeUTF8String(text.array(), 0, text.size());
                text.clear();
            }
            default -> json.writeString(cell.asText());
        }
    }
}
