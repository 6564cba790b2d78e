package io.wakeline.cdc.mysql;

import com.google.common.math.LongMath;
import io.wakeline.cdc.PostgresText;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Selects some columns of a table, and packs the rows of the result. Strings come in their own bytes, as in the binary log. */
final class RowQuery {
    private final String select;
    private final StreamCells.Reader[] readers;
    private final RowBuilder builder;

    private final Wire value = new Wire(new byte[0]);

    /** The columns are those of the schema, as the server declares them. */
    RowQuery(TableSchema schema, List<ColumnSpec> columns, Charsets charsets, KeyLiterals.Recorder keys) {
        List<String> expressions = new ArrayList<>();
        List<StreamCells.Reader> all = new ArrayList<>();
        for (int index = 0; index < columns.size(); index++) {
            ColumnSpec column = columns.get(index);
            int place = index;
            StreamCells.Reader reader = reader(column.type(), charsets);
            if (keys.wants(place) && column.type().hasLabels()) {
                expressions.add("cast(" + Literals.name(column.name()) + " as unsigned)");
                all.add((in, row) -> keys.number(place, in.text(in.remaining())));
            }
            expressions.add(expression(column));
            all.add(keys.wants(place) && !column.type().hasLabels() ? keys.ofText(place, reader) : reader);
        }
        this.select = "select " + String.join(", ", expressions) + " from " + Literals.name(schema.table());
        this.readers = all.toArray(StreamCells.Reader[]::new);

        this.builder = new RowBuilder(schema);
    }

    /**
     * Passes each row to the action until that returns false. Returns whether the result was read to its end; if not,
     * the link cannot be reused.
     */
    boolean run(Link link, String rest, Predicate<Row> action) {
        link.query(select + rest);
        for (Wire row = link.row(); row != null; row = link.row()) {
            if (!action.test(pack(row))) {
                return skipSome(link);
            }
        }
        return true;
    }

    /** Discarding a few rows is faster than opening a new connection. */
    private static boolean skipSome(Link link) {
        long left = 4 << 20;
        for (Wire row = link.row(); row != null; row = link.row()) {
            left -= row.remaining();
            if (left < 0) {
                return false;
            }
        }
        return true;
    }

    private Row pack(Wire row) {
        for (StreamCells.Reader reader : readers) {
            int length = row.length();
            if (length < 0) {
                builder.addNull();
            } else {
                reader.add(row.slice(length, value), builder);
            }
        }
        return builder.build();
    }

    /** The server prints a FLOAT with six digits, and a DOUBLE(M,D) rounded. */
    private static String expression(ColumnSpec column) {
        String name = Literals.name(column.name());
        return switch (column.type().name()) {
            case "float", "double" -> name + " * 1e0";
            case "uuid", "inet4", "inet6" -> "unhex(hex(" + name + "))";
            default -> name;
        };
    }

    private static StreamCells.Reader reader(DataType type, Charsets charsets) {
        ValueKind kind = type.logged().kind();
        if (DataType.INTEGERS.contains(type.name())
                || type.name().equals("decimal")
                || type.name().equals("year")) {
            // Both servers print these as PostgreSQL does.
            PostgresText.Parser digits = PostgresText.parserOf(kind);
            return (in, row) -> digits.add(in.array(), in.skip(0), in.skip(0) + in.remaining(), row);
        }
        return switch (type.name()) {
            case "float", "double" ->
                (in, row) -> Values.addReal(Double.parseDouble(in.text(in.remaining())), kind, row);
            case "bit" -> (in, row) -> Values.addUnsigned(in.big(in.remaining()), kind, row);
            case "date" -> (in, row) -> Values.addDate(field(in), field(in), field(in), row);
            case "datetime", "timestamp" ->
                (in, row) -> Values.addDateTime(field(in), field(in), field(in), clock(in), row);
            case "time" -> (in, row) -> Values.addTime(in.peek() == '-' && in.u8() != 0 ? -clock(in) : clock(in), row);
            case "uuid", "inet4", "inet6" -> (in, row) -> Values.addFixed(in.take(in.remaining()), type.name(), row);
            default -> StreamCells.string(type, charsets);
        };
    }

    private static long clock(Wire in) {
        long whole = Values.micros(field(in), field(in), field(in), 0);
        int digits = in.remaining();
        return whole + field(in) * LongMath.pow(10, 6 - digits);
    }

    /** Reads digits, and skips the character after them. */
    private static int field(Wire in) {
        int value = 0;
        while (in.remaining() > 0) {
            int digit = in.u8() - '0';
            if (digit < 0 || digit > 9) {
                break;
            }
            value = 10 * value + digit;
        }
        return value;
    }
}
