package io.wakeline.cdc.mysql;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A column's type, in the server's own terms.
 *
 * @param name without synonyms, in lower case, as {@code information_schema} has it
 * @param length the characters, bytes or bits, a decimal's digits, or a time's fractional digits; else 0
 * @param charset empty unless it holds text
 */
record DataType(String name, boolean unsigned, int length, int scale, String charset, List<String> labels) {
    /** The integer types. {@link #INTEGER_BYTES} has their sizes, in the same order. */
    static final List<String> INTEGERS = List.of("tinyint", "smallint", "mediumint", "int", "bigint");

    static final List<Integer> INTEGER_BYTES = List.of(1, 2, 3, 4, 8);

    /** The text types, whose length prefixes take 1 to 4 bytes in this order. */
    static final List<String> TEXTS = List.of("tinytext", "text", "mediumtext", "longtext");

    static final List<String> BLOBS = List.of("tinyblob", "blob", "mediumblob", "longblob");
    static final List<String> GEOMETRIES = List.of(
            "geometry",
            "point",
            "linestring",
            "polygon",
            "multipoint",
            "multilinestring",
            "multipolygon",
            "geometrycollection",
            "geomcollection");

    private static final int UNSIGNED_DIGITS = 20;

    static DataType of(String name, int length) {
        return new DataType(name, false, length, 0, "", List.of());
    }

    static DataType readFrom(ByteReader in) {
        return new DataType(
                in.readText(), in.readBoolean(), in.readSize(), in.readSize(), in.readText(), in.readAll(in::readText));
    }

    void writeTo(ByteWriter out) {
        out.writeText(name);
        out.writeBoolean(unsigned);
        out.writeVarint(length);
        out.writeVarint(scale);
        out.writeText(charset);
        out.writeAll(labels, out::writeText);
    }

    boolean holdsText() {
        return TEXTS.contains(name) || List.of("char", "varchar", "enum", "set").contains(name);
    }

    boolean hasLabels() {
        return name.equals("enum") || name.equals("set");
    }

    /**
     * The type in SQL, without its character set. A label's supplementary characters become question marks, as in the
     * catalog.
     */
    String spelled() {
        String limits = hasLabels()
                ? labels.stream()
                        .map(label -> "'"
                                + label.replace("\\", "\\\\").replace("'", "''").replaceAll("[^\\x00-\\uffff]", "?")
                                + "'")
                        .collect(Collectors.joining(",", "(", ")"))
                : length == 0 && !name.startsWith("var") ? "" : "(" + length + (scale > 0 ? "," + scale : "") + ")";
        return name + limits + (unsigned ? " unsigned" : "");
    }

    DataType in(String newCharset) {
        return new DataType(name, unsigned, length, scale, holdsText() ? Charsets.canonical(newCharset) : "", labels);
    }

    /** The type as it is logged. Its kind is {@code OTHER} only if this source cannot read it. */
    ColumnType logged() {
        ValueKind kind = switch (name) {
            case "tinyint", "year" -> ValueKind.INT16;
            case "smallint" -> unsigned ? ValueKind.INT32 : ValueKind.INT16;
            case "mediumint", "int" -> unsigned ? ValueKind.INT64 : ValueKind.INT32;
            case "bigint" -> unsigned ? ValueKind.DECIMAL : ValueKind.INT64;
            case "bit" -> length == 1 ? ValueKind.BOOLEAN : length < Long.SIZE ? ValueKind.INT64 : ValueKind.DECIMAL;
            case "decimal" -> ValueKind.DECIMAL;
            case "float" -> ValueKind.FLOAT32;
            case "double" -> ValueKind.FLOAT64;
            case "date" -> ValueKind.DATE;
            case "time" -> ValueKind.TIME;
            case "datetime" -> ValueKind.TIMESTAMP;
            case "timestamp" -> ValueKind.INSTANT;
            case "uuid" -> ValueKind.UUID;
            case "json", "inet4", "inet6" -> ValueKind.TEXT;
            case "binary", "varbinary", "vector" -> ValueKind.BYTES;
            default ->
                holdsText()
                        ? ValueKind.TEXT
                        : BLOBS.contains(name) || GEOMETRIES.contains(name) ? ValueKind.BYTES : ValueKind.OTHER;
        };
        int precision = switch (name) {
            case "decimal", "datetime", "timestamp", "char", "varchar" -> length;
            // Debezium represents every TIME in microseconds, and its formats depend on this precision.
            case "time" -> 6;
            default -> kind == ValueKind.DECIMAL ? UNSIGNED_DIGITS : ColumnType.UNLIMITED;
        };
        return new ColumnType(
                kind, precision, kind == ValueKind.DECIMAL ? scale : 0, unsigned ? name + " unsigned" : name);
    }

    /** Whether the server keeps every value as it is when a column gets the other type. */
    boolean widensTo(DataType other) {
        if (!charset.equals(other.charset)
                && !(holdsText()
                        && other.charset.equals("utf8mb4")
                        && (name.endsWith("char") && other.name.endsWith("char")))) {
            return false;
        } else if (INTEGERS.contains(name) && INTEGERS.contains(other.name)) {
            int steps = INTEGERS.indexOf(other.name) - INTEGERS.indexOf(name);
            return unsigned == other.unsigned ? steps >= 0 : unsigned && steps > 0;
        } else if (TEXTS.contains(other.name)) {
            return name.equals("varchar")
                    ? !other.name.equals("tinytext")
                    : TEXTS.contains(name) && TEXTS.indexOf(name) <= TEXTS.indexOf(other.name);
        } else if (BLOBS.contains(other.name)) {
            return name.equals("varbinary")
                    ? !other.name.equals("tinyblob")
                    : BLOBS.contains(name) && BLOBS.indexOf(name) <= BLOBS.indexOf(other.name);
        }
        return name.equals(other.name)
                && (unsigned || !other.unsigned)
                && switch (name) {
                    case "char", "varchar", "varbinary", "datetime", "timestamp", "time", "decimal" ->
                        other.length >= length && other.scale == scale;
                    case "enum", "set" ->
                        other.labels.size() >= labels.size()
                                && other.labels.subList(0, labels.size()).equals(labels);
                    default -> equals(other);
                };
    }
}
