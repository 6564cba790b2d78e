package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses one column's values from PostgreSQL's text form of an array, such as <code>{{1,NULL},{"a \"b\"",c}}</code>.
 */
final class ArrayColumn {
    private static final Pattern MODIFIER = Pattern.compile("\\(.*?\\)");

    private static final Pattern NUMBERS = Pattern.compile("\\((\\d+)(?:,(-?\\d+))?\\)");

    private static final int MAX_DIMENSIONS = 6;

    private final TableSchema element;
    private final TableSchema nested;
    private final PostgresText.Parser parser;
    private final char delimiter;

    ArrayColumn(TableName table, Column column) {
        ColumnType type = elementOf(column.type());
        this.element = TableSchema.builder(table).column(column.name(), type).build();
        this.nested =
                TableSchema.builder(table).column(column.name(), column.type()).build();
        this.parser = PostgresText.parserOf(type.kind());
        this.delimiter = delimiterOf(type.sourceName());
    }

    /** Returns the element delimiter, which is a comma except for a few built-in and PostGIS types. */
    private static char delimiterOf(String element) {
        return element.equals("box") ? ';' : element.matches("(.*\\.)?geo(metry|graphy)(\\(.*)?") ? ':' : ',';
    }

    static boolean isArray(ColumnType type) {
        return type.kind() == ValueKind.OTHER && type.sourceName().endsWith("[]");
    }

    static ColumnType elementOf(ColumnType array) {
        String name = array.sourceName().substring(0, array.sourceName().length() - "[]".length());
        ValueKind kind = switch (MODIFIER.matcher(name).replaceAll("")) {
            case "boolean" -> ValueKind.BOOLEAN;
            case "smallint" -> ValueKind.INT16;
            case "integer" -> ValueKind.INT32;
            case "bigint" -> ValueKind.INT64;
            case "real" -> ValueKind.FLOAT32;
            case "double precision" -> ValueKind.FLOAT64;
            case "numeric" -> ValueKind.DECIMAL;
            case "text", "character varying", "character", "bpchar", "name" -> ValueKind.TEXT;
            case "bytea" -> ValueKind.BYTES;
            case "uuid" -> ValueKind.UUID;
            case "date" -> ValueKind.DATE;
            case "time without time zone" -> ValueKind.TIME;
            case "timestamp without time zone" -> ValueKind.TIMESTAMP;
            case "timestamp with time zone" -> ValueKind.INSTANT;
            default -> ValueKind.OTHER;
        };
        Matcher numbers = NUMBERS.matcher(name);
        return kind == ValueKind.OTHER || !numbers.find()
                ? new ColumnType(kind, ColumnType.UNLIMITED, 0, name)
                : new ColumnType(
                        kind,
                        Integer.parseInt(numbers.group(1)),
                        numbers.group(2) == null ? 0 : Integer.parseInt(numbers.group(2)),
                        name);
    }

    /** The elements of the outermost dimension. Bounds before the braces, as in {@code [0:1]=}, are ignored. */
    List<Cell> elements(String text) {
        int open = text.indexOf('{');
        if (open < 0 || !text.endsWith("}")) {
            throw malformed();
        }
        List<Cell> cells = new ArrayList<>();
        RowBuilder row = new RowBuilder(element);
        for (int start = open + 1, end; start < text.length() - 1; start = end + 1) {
            end = endOfElement(text, start);
            String item = text.substring(start, end);
            cells.add((item.startsWith("{") ? Row.of(nested, item) : rowOf(item, row)).cell(0));
        }
        return Collections.unmodifiableList(cells);
    }

    private int endOfElement(String text, int start) {
        boolean quoted = false;
        int depth = 0;
        for (int at = start; at < text.length(); at++) {
            char next = text.charAt(at);
            if (next == '\\') {
                at++;
            } else if (next == '"') {
                quoted = !quoted;
            } else if (!quoted && depth == 0 && (next == delimiter || next == '}')) {
                return at;
            } else if (!quoted) {
                depth += next == '{' ? 1 : next == '}' ? -1 : 0;
                if (depth >= MAX_DIMENSIONS) {
                    throw malformed();
                }
            }
        }
        throw malformed();
    }

    private Row rowOf(String item, RowBuilder row) {
        if (item.equals("NULL")) {
            return row.addNull().build();
        }
        byte[] value = (item.startsWith("\"") ? unquoted(item) : item).getBytes(UTF_8);
        try {
            parser.add(value, 0, value.length, row);
        } catch (RuntimeException misfit) {
            // The parser's message may contain the value.
            throw malformed();
        }
        return row.build();
    }

    private static String unquoted(String item) {
        StringBuilder value = new StringBuilder(item.length());
        for (int at = 1; at < item.length() - 1; at++) {
            at += item.charAt(at) == '\\' ? 1 : 0;
            value.append(item.charAt(at));
        }
        return value.toString();
    }

    private RowMismatchException malformed() {
        return new RowMismatchException("Column " + nested.columns().get(0).name() + " of " + nested.table()
                + " holds text that is not an array as PostgreSQL prints it");
    }
}
