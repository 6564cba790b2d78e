package io.wakeline.cdc.jdbc.internal.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/**
 * Inserts rows with PostgreSQL's {@code COPY}, in pieces, so that the server works on one while the next is encoded.
 * The binary format is cheaper for both sides. It is used if each column has exactly the type of its values, up to the
 * first value that it cannot encode. The remaining rows use the text format.
 */
public final class PostgresCopy {
    /** The names are those of COPY's {@code format} option. */
    public enum Format {
        BINARY,
        TEXT
    }

    private static final int PIECE_BYTES = 60 << 10;

    /** The signature, no flags and no extension. */
    private static final byte[] HEADER = "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0".getBytes(ISO_8859_1);

    /** The server counts from 2000-01-01. */
    private static final long EPOCH_DAY = 10_957;

    /** Past this many days from then, the server's count of microseconds overflows. */
    private static final long FARTHEST_DAY = 100_000_000;

    private static final long SECONDS_PER_DAY = 86_400;
    private static final int NEGATIVE = 0x4000;
    private static final int LARGEST_SCALE = 1000;
    private static final int[] POWERS = {1, 10, 100, 1000, 10_000};

    private static final Escapes ESCAPES = Escapes.of(character -> switch (character) {
        case 0 -> "";
        case '\\' -> "\\\\";
        case '\t' -> "\\t";
        case '\n' -> "\\n";
        case '\r' -> "\\r";
        default -> null;
    });

    private interface Encoder {
        /** Returns false for a value that only text can carry. */
        boolean write(Cell cell, ByteWriter out);
    }

    private final List<TargetColumn> columns;
    private final String target;
    private final int[] indexes;

    /** Shorter than {@code columns} if any column has no binary encoder. */
    private final Encoder[] encoders;

    private final ByteWriter out = new ByteWriter(PIECE_BYTES);

    public PostgresCopy(Dialect dialect, TargetTable table, List<TargetColumn> columns, TableSchema schema) {
        this.columns = columns;
        this.target = columns.stream()
                .map(column -> dialect.quote(column.name()))
                .collect(Collectors.joining(", ", table.name() + " (", ")"));
        this.indexes = columns.stream()
                .map(TargetColumn::name)
                .mapToInt(schema::indexOf)
                .toArray();
        this.encoders = IntStream.range(0, indexes.length)
                .mapToObj(index -> encoderOf(
                        schema.columns().get(indexes[index]).type().kind(),
                        columns.get(index).type().sourceName()))
                .filter(Objects::nonNull)
                .toArray(Encoder[]::new);
    }

    /**
     * Copies the rows, and returns the format used for the last one.
     *
     * @throws ValueRefusedException if any value cannot be written
     */
    public Format run(Connection connection, List<Row> rows) throws SQLException {
        int sent = encoders.length == indexes.length ? send(connection, Format.BINARY, rows) : 0;
        if (sent == rows.size()) {
            return Format.BINARY;
        }
        send(connection, Format.TEXT, rows.subList(sent, rows.size()));
        return Format.TEXT;
    }

    /** Returns how many of the rows the format could carry. */
    private int send(Connection connection, Format format, List<Row> rows) throws SQLException {
        CopyIn copy = connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("copy " + target + " from stdin (format " + format + ")");
        int sent = 0;
        out.clear();
        if (format == Format.BINARY) {
            out.write(HEADER);
        }
        try {
            for (; sent < rows.size() && write(format, rows.get(sent)); sent++) {
                if (out.size() >= PIECE_BYTES) {
                    copy.writeToCopy(out.array(), 0, out.size());
                    out.clear();
                }
            }
        } catch (RuntimeException | Error failure) {
            // The connection takes no other statement, not even a rollback, until the COPY has ended.
            copy.cancelCopy();
            throw failure;
        }
        if (format == Format.BINARY) {
            writeShort(-1, out);
        }
        copy.writeToCopy(out.array(), 0, out.size());
        copy.endCopy();
        return sent;
    }

    /** Returns false, and writes nothing, for a row that the format cannot carry. */
    private boolean write(Format format, Row row) {
        int start = out.size();
        if (format == Format.TEXT) {
            writeText(row);
        } else if (!writeBinary(row)) {
            out.truncate(start);
        }
        return out.size() > start;
    }

    private void writeText(Row row) {
        for (int index = 0; index < indexes.length; index++) {
            Cell cell = row.cell(indexes[index]);
            if (cell.isNull()) {
                out.writeAscii("\\N");
            } else {
                PostgresInput.write(Conversions.apply(cell, columns.get(index)), ESCAPES, out);
            }
            out.write(index + 1 < indexes.length ? '\t' : '\n');
        }
    }

    /** Each cell follows its length, which is -1 for NULL. */
    private boolean writeBinary(Row row) {
        writeShort(indexes.length, out);
        for (int index = 0; index < indexes.length; index++) {
            Cell cell = row.cell(indexes[index]);
            out.writeInt(-1);
            if (!cell.isNull()) {
                int start = out.size();
                if (cell.isSpecial() || !encoders[index].write(cell, out)) {
                    return false;
                }
                out.setInt(start - Integer.BYTES, out.size() - start);
            }
        }
        return true;
    }

    /** The type is named as the server prints it. */
    private static @Nullable Encoder encoderOf(ValueKind kind, String type) {
        return switch (kind + " as " + type.replaceFirst("\\([\\d,]+\\)", "")) {
            case "BOOLEAN as boolean" -> always((cell, out) -> out.writeBoolean(cell.asBoolean()));
            case "INT16 as smallint" -> always((cell, out) -> writeShort((int) cell.asLong(), out));
            case "INT32 as integer" -> always((cell, out) -> out.writeInt((int) cell.asLong()));
            case "INT64 as bigint" -> always((cell, out) -> out.writeLong(cell.asLong()));
            case "FLOAT32 as real" -> always((cell, out) -> out.writeInt(Float.floatToIntBits(cell.asFloat())));
            case "FLOAT64 as double precision" ->
                always((cell, out) -> out.writeLong(Double.doubleToLongBits(cell.asDouble())));
            case "DECIMAL as numeric" -> PostgresCopy::writeDecimal;
            case "TEXT as text",
                    "TEXT as character varying",
                    "TEXT as character",
                    "TEXT as json",
                    "OTHER as json",
                    "BYTES as bytea" -> always(Cell::writeBytes);
            case "TEXT as jsonb", "OTHER as jsonb" ->
                always((cell, out) -> {
                    out.write(1);
                    cell.writeBytes(out);
                });
            case "UUID as uuid" ->
                always((cell, out) -> {
                    out.writeLong(cell.uuidHigh());
                    out.writeLong(cell.uuidLow());
                });
            case "DATE as date" -> PostgresCopy::writeDate;
            case "TIMESTAMP as timestamp without time zone", "INSTANT as timestamp with time zone" ->
                PostgresCopy::writeTimestamp;
            default -> null;
        };
    }

    private static Encoder always(BiConsumer<Cell, ByteWriter> writer) {
        return (cell, out) -> {
            writer.accept(cell, out);
            return true;
        };
    }

    /** The count of digits, the first one's weight, the sign and the scale, and then the digits in base 10,000. */
    private static boolean writeDecimal(Cell cell, ByteWriter out) {
        int scale = cell.scale();
        if (!cell.isCompactDecimal() || scale < 0 || scale > LARGEST_SCALE || cell.unscaledLong() == Long.MIN_VALUE) {
            return false;
        }
        long rest = Math.abs(cell.unscaledLong());
        int padding = -scale & 3;
        int[] digits = new int[6];
        int count = 0;
        digits[count++] = (int) (rest % POWERS[4 - padding]) * POWERS[padding];
        for (rest /= POWERS[4 - padding]; rest > 0; rest /= 10_000) {
            digits[count++] = (int) (rest % 10_000);
        }
        writeShort(count, out);
        writeShort(count - 1 - (scale + padding) / 4, out);
        writeShort(cell.unscaledLong() < 0 ? NEGATIVE : 0, out);
        writeShort(scale, out);
        while (count > 0) {
            writeShort(digits[--count], out);
        }
        return true;
    }

    private static boolean writeDate(Cell cell, ByteWriter out) {
        long day = cell.epochDay() - EPOCH_DAY;
        out.writeInt((int) day);
        return Math.abs(day) < FARTHEST_DAY;
    }

    private static boolean writeTimestamp(Cell cell, ByteWriter out) {
        long second = cell.epochSecond() - EPOCH_DAY * SECONDS_PER_DAY;
        int nano = cell.nano();
        out.writeLong(second * 1_000_000 + nano / 1000);
        return Math.abs(second) < FARTHEST_DAY * SECONDS_PER_DAY && nano % 1000 == 0;
    }

    private static void writeShort(int value, ByteWriter out) {
        out.write(value >> 8);
        out.write(value);
    }
}
