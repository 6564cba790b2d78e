package io.wakeline.cdc.mysql;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.KeyOrder;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A table's primary key as the order of its chunks. Only numbers are compared here; for anything else the server is asked. */
record SortKey(List<ColumnSpec> columns, KeyOrder order, KeyLiterals stored) {
    private static final int KEYS_PER_QUESTION = 500;

    static SortKey of(TableSpec table, KeyLiterals stored) {
        List<ColumnSpec> columns =
                table.key().stream().map(name -> table.find(name).orElseThrow()).toList();
        String rules = columns.stream()
                .map(column -> column.collation() + column.type().labels())
                .collect(Collectors.joining(" "));
        return new SortKey(columns, KeyOrder.of(table.schema(), table.key(), rules), stored);
    }

    /** Whether it can say where a key lies in the server's order. */
    boolean canPlace(Row key) {
        return IntStream.range(0, columns.size())
                .allMatch(index ->
                        KeyLiterals.isExact(columns.get(index), key.cell(index).asText())
                                || stored.of(key, index).isPresent());
    }

    /** The same, once it has looked for the key's row by its text, as it has to for a cursor from before a restart. */
    boolean findPlace(Row key, TableSpec table, Link link, Charsets charsets) {
        if (!canPlace(key)) {
            new RowQuery(table.schema(), table.columns(), charsets, stored.recorderOf(table))
                    .run(link, " where " + equalTo(key), row -> true);
        }
        return canPlace(key);
    }

    String orderBy() {
        return columns.stream()
                .map(column -> Literals.name(column.name()))
                .collect(Collectors.joining(", ", " order by ", ""));
    }

    /** Spelled out, since the server uses no index for a comparison of rows. */
    String after(Row key) {
        return IntStream.range(0, columns.size())
                .mapToObj(last -> IntStream.rangeClosed(0, last)
                        .mapToObj(index -> test(key, index, index < last ? " = " : " > "))
                        .collect(Collectors.joining(" and ")))
                .collect(Collectors.joining(" or "));
    }

    String equalTo(Row key) {
        return IntStream.range(0, columns.size())
                .mapToObj(index -> test(key, index, " = "))
                .collect(Collectors.joining(" and "));
    }

    BitSet atOrBefore(Link link, List<Row> keys, Row limit) {
        BitSet reached = new BitSet();
        if (columns.stream()
                .allMatch(column -> DataType.INTEGERS.contains(column.type().name())
                        && column.column().type().kind() != ValueKind.DECIMAL)) {
            IntStream.range(0, keys.size())
                    .filter(index -> Arrays.compare(numbers(keys.get(index)), numbers(limit)) <= 0)
                    .forEach(reached::set);
            return reached;
        }
        int next = 0;
        for (List<Row> some : Lists.partition(keys, KEYS_PER_QUESTION)) {
            for (String answer : link.rows(some.stream()
                            .map(key -> tuple(key) + " <= " + tuple(limit))
                            .collect(Collectors.joining(", ", "select ", "")))
                    .get(0)) {
                reached.set(next++, answer.equals("1"));
            }
        }
        return reached;
    }

    private static long[] numbers(Row key) {
        return Streams.stream(key).mapToLong(Cell::asLong).toArray();
    }

    private String tuple(Row key) {
        return IntStream.range(0, columns.size())
                .mapToObj(index -> literal(key, index))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private String test(Row key, int index, String operator) {
        return Literals.name(columns.get(index).name()) + operator + literal(key, index);
    }

    private String literal(Row key, int index) {
        ColumnSpec column = columns.get(index);
        Cell cell = key.cell(index);
        if (!column.type().holdsText() || KeyLiterals.isExact(column, cell.asText())) {
            return literal(column, cell);
        }
        return stored.of(key, index)
                .map(literal -> column.type().hasLabels() ? literal : collated(literal, column))
                .orElseGet(() -> column.type().hasLabels() ? Literals.text(cell.asText()) : literal(column, cell));
    }

    private static String collated(String value, ColumnSpec column) {
        return "convert(" + value + " using " + Literals.name(column.type().charset()) + ") collate "
                + Literals.name(column.collation());
    }

    /** The cell's own bytes, since a column of UTF-8 can hold halves of surrogate pairs that no Java string gives back. */
    private static String text(Cell cell) {
        ByteWriter bytes = new ByteWriter();
        cell.writeBytes(bytes);
        return "_utf8mb4 " + Literals.bytes(bytes.toByteArray());
    }

    /** It compares as the column does, with the column or with another such literal. Labels sort by their numbers. */
    private static String literal(ColumnSpec column, Cell cell) {
        DataType type = column.type();
        String text = cell.asText();
        return switch (type.name()) {
            case "enum" -> Integer.toString(type.labels().indexOf(text) + 1);
            case "set" ->
                Long.toUnsignedString(Splitter.on(',')
                        .omitEmptyStrings()
                        .splitToStream(text)
                        .mapToLong(label -> 1L << type.labels().indexOf(label))
                        .sum());
            case "float", "double" ->
                new BigDecimal(cell.kind() == ValueKind.FLOAT32 ? Double.toString(cell.asFloat()) : text)
                                .toPlainString()
                        + "e0";
            case "date", "datetime", "timestamp" -> {
                String whole = text.replace('T', ' ').replace("Z", "");
                yield "'"
                        + (type.name().equals("date")
                                ? whole
                                : Strings.padEnd(
                                        whole.contains(".") ? whole : whole + ".",
                                        "0000-00-00 00:00:00.000000".length(),
                                        '0'))
                        + "'";
            }
            case "time" -> "cast('" + text + "' as time(6))";
            case "uuid", "inet4", "inet6" -> "cast('" + text + "' as " + type.name() + ")";
            default ->
                type.holdsText()
                        ? collated(text(cell), column)
                        : cell.kind() == ValueKind.BYTES ? Literals.bytes(cell.asBytes()) : text;
        };
    }
}
