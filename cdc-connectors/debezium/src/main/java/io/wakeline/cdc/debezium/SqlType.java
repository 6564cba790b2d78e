package io.wakeline.cdc.debezium;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import java.sql.Types;
import java.util.Optional;

/** A column's type, as JDBC describes it. The name is in lower case, and the code is one of {@link Types}. */
public record SqlType(int code, String name, int size, int digits) {
    private static final int LARGEST_PRECISION = 1000;
    private static final int LONGEST_LIMIT = 10_000_000;

    /** Returns the standard mapping of this JDBC type to a column type, or empty if there is none. */
    public Optional<ColumnType> standard() {
        boolean unsigned = name.contains("unsigned");
        return switch (code) {
            case Types.BOOLEAN, Types.BIT -> size <= 1 ? as(ValueKind.BOOLEAN) : Optional.empty();
            case Types.TINYINT -> as(ValueKind.INT16);
            case Types.SMALLINT -> as(unsigned ? ValueKind.INT32 : ValueKind.INT16);
            case Types.INTEGER -> as(unsigned ? ValueKind.INT64 : ValueKind.INT32);
            case Types.BIGINT ->
                unsigned ? Optional.of(new ColumnType(ValueKind.DECIMAL, 20, 0, name)) : as(ValueKind.INT64);
            case Types.REAL -> as(ValueKind.FLOAT32);
            case Types.FLOAT, Types.DOUBLE -> as(ValueKind.FLOAT64);
            case Types.NUMERIC, Types.DECIMAL ->
                size > 0 && size <= LARGEST_PRECISION && digits >= 0
                        ? Optional.of(new ColumnType(ValueKind.DECIMAL, size, digits, name))
                        : as(ValueKind.DECIMAL);
            case Types.CHAR, Types.VARCHAR, Types.NCHAR, Types.NVARCHAR ->
                size > 0 && size < LONGEST_LIMIT
                        ? Optional.of(new ColumnType(ValueKind.TEXT, size, 0, name))
                        : as(ValueKind.TEXT);
            case Types.LONGVARCHAR, Types.LONGNVARCHAR -> as(ValueKind.TEXT);
            case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> as(ValueKind.BYTES);
            case Types.DATE -> as(ValueKind.DATE);
            case Types.TIME -> as(ValueKind.TIME);
            case Types.TIMESTAMP -> as(ValueKind.TIMESTAMP);
            case Types.TIMESTAMP_WITH_TIMEZONE -> as(ValueKind.INSTANT);
            default -> Optional.empty();
        };
    }

    /** Returns a column type with this type's name, whose values are of the given kind. */
    public Optional<ColumnType> as(ValueKind kind) {
        boolean timed = kind == ValueKind.TIME || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT;
        return Optional.of(new ColumnType(kind, timed ? digits : ColumnType.UNLIMITED, 0, name));
    }
}
