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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A table's primary key as the order of its chunks. Only integers are compared here; the server compares anything else.
 */
record SortKey(List<ColumnSpec> columns, KeyOrder order) {
    private static final int KEYS_PER_QUERY = 500;

    static SortKey of(TableSpec table) {
        List<ColumnSpec> columns =
                table.key().stream().map(name -> table.find(name).orElseThrow()).toList();
        String rules = columns.stream()
                .map(column -> column.collation() + column.type().labels())
                .collect(Collectors.joining(" "));
        return new SortKey(columns, KeyOrder.of(table.schema(), table.key(), rules));
    }

    /**
     * Returns literals that compare as the key's cells do. Empty if that needs the key's stored form, which is missing.
     */
    Optional<List<String>> place(Row key, Optional<StoredKey> stored) {
        List<String> literals = new ArrayList<>();
        for (ColumnSpec column : columns) {
            int index = literals.size();
            if (KeyLiterals.isExact(column, key.cell(index).asText())) {
                literals.add(literal(column, key.cell(index)));
            } else {
                String literal =
                        stored.map(found -> found.literals().get(index)).orElse("");
                if (literal.isEmpty()) {
                    return Optional.empty();
                }
                literals.add(column.type().hasLabels() ? literal : collated(literal, column));
            }
        }
        return Optional.of(literals);
    }

    String orderBy() {
        return columns.stream()
                .map(column -> Literals.name(column.name()))
                .collect(Collectors.joining(", ", " order by ", ""));
    }

    /** Spelled out, since the server uses no index for a comparison of rows. */
    String after(List<String> key) {
        return IntStream.range(0, columns.size())
                .mapToObj(last -> IntStream.rangeClosed(0, last)
                        .mapToObj(index -> test(key, index, index < last ? " = " : " > "))
                        .collect(Collectors.joining(" and ")))
                .collect(Collectors.joining(" or "));
    }

    String equalTo(Row key) {
        return IntStream.range(0, columns.size())
                .mapToObj(index ->
                        Literals.name(columns.get(index).name()) + " = " + literal(columns.get(index), key.cell(index)))
                .collect(Collectors.joining(" and "));
    }

    /**
     * Empty if a key's stored form is unknown. {@code limit} is a load's cursor, and the stream may have had the same
     * text with different bytes.
     */
    Optional<BitSet> atOrBefore(Link link, List<Row> keys, Row limit, List<StoredKey> cursors, KeyLiterals recent) {
        BitSet reached = new BitSet();
        if (columns.stream()
                .allMatch(column -> DataType.INTEGERS.contains(column.type().name())
                        && column.column().type().kind() != ValueKind.DECIMAL)) {
            IntStream.range(0, keys.size())
                    .filter(index -> Arrays.compare(numbers(keys.get(index)), numbers(limit)) <= 0)
                    .forEach(reached::set);
            return Optional.of(reached);
        }
        Optional<List<String>> end = place(limit, StoredKey.find(limit, cursors));
        List<List<String>> placed = keys.stream()
                .flatMap(key -> place(key, recent.find(key).or(() -> StoredKey.find(key, cursors))).stream())
                .toList();
        if (end.isEmpty() || placed.size() < keys.size()) {
            return Optional.empty();
        }
        int next = 0;
        for (List<List<String>> some : Lists.partition(placed, KEYS_PER_QUERY)) {
            for (String answer : link.rows(some.stream()
                            .map(key -> tuple(key) + " <= " + tuple(end.orElseThrow()))
                            .collect(Collectors.joining(", ", "select ", "")))
                    .get(0)) {
                reached.set(next++, answer.equals("1"));
            }
        }
        return Optional.of(reached);
    }

    private static long[] numbers(Row key) {
        return Streams.stream(key).mapToLong(Cell::asLong).toArray();
    }

    private static String tuple(List<String> key) {
        return "(" + String.join(", ", key) + ")";
    }

    private String test(List<String> key, int index, String operator) {
        return Literals.name(columns.get(index).name()) + operator + key.get(index);
    }

    private static String collated(String value, ColumnSpec column) {
        return "convert(" + value + " using " + Literals.name(column.type().charset()) + ") collate "
                + Literals.name(column.collation());
    }

    /**
     * Uses the cell's raw bytes, since a UTF-8 column can hold unpaired surrogates, which would not survive a Java
     * string.
     */
    private static String text(Cell cell) {
        ByteWriter bytes = new ByteWriter();
        cell.writeBytes(bytes);
        return "_utf8mb4 " + Literals.bytes(bytes.toByteArray());
    }

    /**
     * A literal that compares as the column does, against the column or another such literal. Labels sort by their
     * numbers.
     */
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
