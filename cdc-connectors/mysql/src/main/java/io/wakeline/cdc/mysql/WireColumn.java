package io.wakeline.cdc.mysql;

import java.util.List;

/**
 * How the binary log stores one column's values.
 *
 * @param code the server's number for the type
 * @param size the most bytes of a string, the bytes of a length or of a label's number, or the digits or bits
 */
record WireColumn(int code, int size, int scale) {
    static final int TINY = 1;
    static final int SHORT = 2;
    static final int LONG = 3;
    static final int FLOAT = 4;
    static final int DOUBLE = 5;
    static final int OLD_TIMESTAMP = 7;
    static final int LONG_LONG = 8;
    static final int MEDIUM = 9;
    static final int DATE = 10;
    static final int OLD_TIME = 11;
    static final int OLD_DATETIME = 12;
    static final int YEAR = 13;
    static final int VARCHAR = 15;
    static final int BIT = 16;
    static final int TIMESTAMP = 17;
    static final int DATETIME = 18;
    static final int TIME = 19;
    static final int COMPRESSED_BLOB = 140;
    static final int COMPRESSED_VARCHAR = 141;
    static final int VECTOR = 242;
    static final int JSON = 245;
    static final int DECIMAL = 246;
    static final int ENUM = 247;
    static final int SET = 248;
    static final int BLOB = 252;
    static final int STRING = 254;
    static final int GEOMETRY = 255;

    /** In the order of {@link DataType#INTEGERS}. */
    private static final List<Integer> INTEGERS = List.of(TINY, SHORT, MEDIUM, LONG, LONG_LONG);

    /** Reads as much of a table map's metadata as the type has. Throws {@link IllegalArgumentException} for a type that it does not know. */
    static WireColumn read(int code, Wire metadata) {
        WireColumn column = switch (code) {
            case TINY, SHORT, MEDIUM, LONG, LONG_LONG ->
                new WireColumn(code, DataType.INTEGER_BYTES.get(INTEGERS.indexOf(code)), 0);
            case YEAR, DATE, OLD_TIME, OLD_DATETIME, OLD_TIMESTAMP -> new WireColumn(code, 0, 0);
            case FLOAT, DOUBLE, TIMESTAMP, DATETIME, TIME, BLOB, COMPRESSED_BLOB, GEOMETRY, JSON, VECTOR ->
                new WireColumn(code, metadata.u8(), 0);
            case VARCHAR, COMPRESSED_VARCHAR -> new WireColumn(code, metadata.u16(), 0);
            case BIT -> new WireColumn(code, metadata.u8() + Byte.SIZE * metadata.u8(), 0);
            case DECIMAL -> new WireColumn(code, metadata.u8(), metadata.u8());
            case STRING -> {
                // The first byte is the real type, with two bits of a long length in it, flipped.
                int first = metadata.u8();
                yield new WireColumn(first | 0x30, metadata.u8() | (~first & 0x30) << 4, 0);
            }
            default -> throw new IllegalArgumentException("A column has the type " + code);
        };
        boolean known = switch (code) {
            case STRING -> column.code == STRING || column.hasLabels();
            case BLOB, COMPRESSED_BLOB, GEOMETRY, JSON, VECTOR -> column.size >= 1 && column.size <= Integer.BYTES;
            case DECIMAL -> column.scale <= column.size;
            default -> true;
        };
        if (!known) {
            throw new IllegalArgumentException("A column has the type " + column);
        }
        return column;
    }

    boolean isNumber() {
        return INTEGERS.contains(code) || code == DECIMAL || code == FLOAT || code == DOUBLE || code == YEAR;
    }

    boolean hasLabels() {
        return code == ENUM || code == SET;
    }

    /** Whether a table map lists a collation for it. */
    boolean isString(Flavor flavor) {
        return List.of(STRING, VARCHAR, BLOB, COMPRESSED_BLOB, COMPRESSED_VARCHAR, VECTOR)
                        .contains(code)
                || (code == GEOMETRY && flavor == Flavor.MARIADB);
    }

    /** The column's type, without the details that only full metadata gives. The length of a string is in bytes. */
    DataType type(boolean binary) {
        return switch (code) {
            case FLOAT -> DataType.of("float", 0);
            case DOUBLE -> DataType.of("double", 0);
            case DECIMAL -> new DataType("decimal", false, size, scale, "", List.of());
            case YEAR -> DataType.of("year", 0);
            case DATE -> DataType.of("date", 0);
            case TIME, OLD_TIME -> DataType.of("time", size);
            case DATETIME, OLD_DATETIME -> DataType.of("datetime", size);
            case TIMESTAMP, OLD_TIMESTAMP -> DataType.of("timestamp", size);
            case BIT -> DataType.of("bit", size);
            case ENUM -> DataType.of("enum", 0);
            case SET -> DataType.of("set", 0);
            case JSON -> DataType.of("json", 0);
            case VECTOR -> DataType.of("vector", 0);
            case GEOMETRY -> DataType.of("geometry", 0);
            case STRING -> DataType.of(binary ? "binary" : "char", size);
            case VARCHAR, COMPRESSED_VARCHAR -> DataType.of(binary ? "varbinary" : "varchar", size);
            case BLOB, COMPRESSED_BLOB -> DataType.of((binary ? DataType.BLOBS : DataType.TEXTS).get(size - 1), 0);
            default -> DataType.of(DataType.INTEGERS.get(INTEGERS.indexOf(code)), 0);
        };
    }

    /** Whether a column of that type is stored like this. */
    boolean stores(DataType declared) {
        DataType own = type(!declared.holdsText());
        return switch (declared.name()) {
            case "uuid", "inet6" -> code == STRING && size == 16;
            case "inet4" -> code == STRING && size == 4;
            case "vector" -> code == VECTOR || code == VARCHAR;
            case "decimal", "time", "datetime", "timestamp", "bit", "binary" ->
                own.name().equals(declared.name())
                        && own.length() == declared.length()
                        && own.scale() == declared.scale();
            default ->
                own.name().equals(declared.name())
                        || (code == GEOMETRY && DataType.GEOMETRIES.contains(declared.name()));
        };
    }

    /** The size of each value in bytes. If negative, the size of each value's length prefix. */
    int width() {
        return switch (code) {
            case STRING, VARCHAR, COMPRESSED_VARCHAR -> size > 255 ? -2 : -1;
            case BLOB, COMPRESSED_BLOB, GEOMETRY, JSON, VECTOR -> -size;
            case DECIMAL -> PackedValues.decimalSize(size, scale);
            case BIT -> (size + 7) / Byte.SIZE;
            case YEAR -> 1;
            case DATE, OLD_TIME -> 3;
            case OLD_TIMESTAMP -> 4;
            case OLD_DATETIME -> 8;
            case TIME -> 3 + PackedValues.fractionSize(size);
            case TIMESTAMP -> 4 + PackedValues.fractionSize(size);
            case DATETIME -> 5 + PackedValues.fractionSize(size);
            default -> size;
        };
    }
}
