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
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import java.io.IOException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes a change as one JSON object with no line break in it.
 *
 * <pre>
 * {"position":"...","transaction":17,"committedAt":"2026-01-05T10:00:00.123456Z","table":"public.orders",
 *  "op":"update","before":{"id":1},"after":{"id":1,"note":null}}
 * </pre>
 *
 * A cell that is not present is omitted. {@code before} or {@code after} is null if the operation has no such image.
 * Booleans, integers and finite floats are written as JSON literals; any other value is written as a string with its
 * {@linkplain Cell#asText text}. A stale change also has {@code "stale":true}.
 */
public final class JsonEncoder implements ChangeEncoder {
    private static final JsonFactory JSON = new JsonFactory();
    /** The form of a commit time: ISO 8601 in UTC, always with six digits of fraction. */
    public static final DateTimeFormatter MICROSECONDS =
            new DateTimeFormatterBuilder().appendInstant(6).toFormatter(Locale.ROOT);

    /** A table's names as JSON strings. */
    private static final class Names {
        final TableSchema schema;
        final byte[] table;
        final byte[][] columns;

        Names(TableSchema schema) {
            this.schema = schema;
            this.table = quoted(schema.table().toString());
            this.columns = schema.columns().stream()
                    .map(column -> quoted(column.name()))
                    .toArray(byte[][]::new);
        }
    }

    private final Map<TableName, Names> names = new HashMap<>();
    /**
     * A separate cache for keys, so that encoding a key does not evict the column names cached for the table's rows.
     */
    private final Map<TableName, Names> keyNames = new HashMap<>();

    private Instant time = Instant.EPOCH;
    private String timeText = MICROSECONDS.format(time);

    @Override
    public void encode(Change change, ByteWriter out) {
        Operation operation = change.operation();
        begin(
                change,
                operation.toString(),
                operation == Operation.UPDATE || operation == Operation.DELETE ? change.before() : null,
                operation == Operation.DELETE || operation == Operation.TRUNCATE ? null : change.after(),
                out);
        out.writeAscii(change.stale() ? ",\"stale\":true}" : "}");
    }

    /**
     * Writes a notice that {@linkplain TableNotice#fillsRows fills rows} as the operation {@code backfill}, with the
     * values in {@code after}.
     */
    public void encodeBackfill(TableNotice notice, ByteWriter out) {
        begin(notice, TableNotice.BACKFILL, null, notice.backfill(), out);
        out.write('}');
    }

    /**
     * Writes a notice that {@linkplain TableNotice#replacesPartition replaces a partition} as the operation
     * {@code clear}, with {@code
     * "bounds":[{"column":"region","in":["north"]},{"column":"day","from":"2026-01-01","to":null}]}.
     */
    public void encodeClear(TableNotice notice, ByteWriter out) {
        begin(notice, "clear", null, null, out);
        out.writeAscii(",\"bounds\":");
        writeArray(notice.bounds().conditions(), condition -> write(condition, out), out);
        out.write('}');
    }

    /**
     * Writes a {@code backfill} with no values, and with {@code "dropped":"note"} or
     * {@code "renamed":"note","to":"remark"}.
     */
    public void encodeLostName(LogEntry entry, LostName lost, ByteWriter out) {
        begin(entry, TableNotice.BACKFILL, null, Row.empty(entry.schema()), out);
        out.writeAscii(lost.renamedTo().isPresent() ? ",\"renamed\":" : ",\"dropped\":");
        out.write(quoted(lost.column()));
        lost.renamedTo().ifPresent(name -> {
            out.writeAscii(",\"to\":");
            out.write(quoted(name));
        });
        out.write('}');
    }

    /** Returns the row's present cells as one JSON object. */
    public String toText(Row row) {
        return new String(encode(row), UTF_8);
    }

    /** Returns the row's present cells as one JSON object, in UTF-8. */
    public byte[] encode(Row row) {
        ByteWriter out = new ByteWriter();
        write(row, out);
        return out.toByteArray();
    }

    private void begin(LogEntry entry, String operation, @Nullable Row before, @Nullable Row after, ByteWriter out) {
        if (!entry.committedAt().equals(time)) {
            time = entry.committedAt();
            timeText = MICROSECONDS.format(time);
        }
        out.writeAscii("{\"position\":\"");
        entry.position().writeToken(out);
        out.writeAscii("\",\"transaction\":");
        out.writeDigits(entry.transaction());
        out.writeAscii(",\"committedAt\":\"");
        out.writeAscii(timeText);
        out.writeAscii("\",\"table\":");
        out.write(namesOf(entry.schema()).table);
        out.writeAscii(",\"op\":\"");
        out.writeAscii(operation);
        out.writeAscii("\",\"before\":");
        write(before, out);
        out.writeAscii(",\"after\":");
        write(after, out);
    }

    private void write(@Nullable Row row, ByteWriter out) {
        if (row == null) {
            out.writeAscii("null");
            return;
        }
        byte[][] columns = namesOf(row.schema()).columns;
        out.write('{');
        int start = out.size();
        int index = 0;
        for (Cell cell : row) {
            if (cell.isPresent()) {
                if (out.size() > start) {
                    out.write(',');
                }
                out.write(columns[index]);
                out.write(':');
                write(cell, out);
            }
            index++;
        }
        out.write('}');
    }

    private static void write(Cell cell, ByteWriter out) {
        if (cell.isNull()) {
            out.writeAscii("null");
        } else if (isUnquoted(cell)) {
            cell.writeText(out);
        } else {
            out.write('"');
            int start = out.size();
            cell.writeText(out);
            Escapes.JSON.apply(out, start);
            out.write('"');
        }
    }

    private static boolean isUnquoted(Cell cell) {
        return !cell.isSpecial()
                && switch (cell.kind()) {
                    case BOOLEAN, INT16, INT32, INT64 -> true;
                    case FLOAT32 -> Float.isFinite(cell.asFloat());
                    case FLOAT64 -> Double.isFinite(cell.asDouble());
                    default -> false;
                };
    }

    private static void write(Bounds.Condition condition, ByteWriter out) {
        out.writeAscii("{\"column\":");
        out.write(quoted(condition.column().name()));
        if (condition instanceof Bounds.Range range) {
            out.writeAscii(",\"from\":");
            range.from().ifPresentOrElse(from -> write(range.cell(from), out), () -> out.writeAscii("null"));
            out.writeAscii(",\"to\":");
            range.to().ifPresentOrElse(to -> write(range.cell(to), out), () -> out.writeAscii("null"));
        } else {
            out.writeAscii(",\"in\":");
            writeArray(((Bounds.OneOf) condition).values(), value -> write(condition.cell(value), out), out);
        }
        out.write('}');
    }

    private static <T> void writeArray(List<T> items, Consumer<T> writeItem, ByteWriter out) {
        out.write('[');
        for (int index = 0; index < items.size(); index++) {
            out.writeAscii(index == 0 ? "" : ",");
            writeItem.accept(items.get(index));
        }
        out.write(']');
    }

    private Names namesOf(TableSchema schema) {
        Map<TableName, Names> kept = schema.columns().size() == schema.key().size() ? keyNames : names;
        Names known = kept.get(schema.table());
        if (known == null || !known.schema.equals(schema)) {
            known = new Names(schema);
            kept.put(schema.table(), known);
        }
        return known;
    }

    /** Kafka keys must stay byte-for-byte stable, and they hold the surrogate pairs of a name as escapes. */
    private static byte[] quoted(String name) {
        ByteWriter out = new ByteWriter();
        try (JsonGenerator json = JSON.createGenerator(out)) {
            json.writeString(name);
        } catch (IOException failure) {
            throw WakelineException.cannot("write a name as JSON", failure);
        }
        return out.toByteArray();
    }
}
