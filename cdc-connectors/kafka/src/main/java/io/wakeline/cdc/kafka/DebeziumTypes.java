package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Says how Debezium sends each column, under its default settings and one choice for decimals.
 *
 * @param part the key or the value. A key's schema is exactly Debezium's, since its bytes identify the row
 */
record DebeziumTypes(DebeziumFormat format, DebeziumFormat.Schemas part) {
    private static final int MONEY_DIGITS = 2;

    /** Types that Debezium supports, but not as the elements of an array. */
    private static final Set<String> NOT_IN_ARRAYS =
            Set.of("interval", "money", "name", "xml", "point", "bit", "bit varying", "tsvector");

    /** A nested array within a multidimensional array. Only JSON with no schema can represent it. */
    static final class Dimension extends ArrayList<@Nullable Object> {}

    /**
     * Returns a column's type, or empty if the column is omitted. A generated column that the source does not send is
     * always omitted. A column of a type that Debezium does not know is omitted when replacing a connector, and is
     * otherwise sent as text.
     */
    Optional<DebeziumType> of(Column column) {
        boolean omitsUnknown =
                format.replaced() != null && !column.declaration().equals(Declaration.NONE);
        return Optional.of(column)
                .filter(Column::sent)
                .flatMap(sent -> sent.type().element().isPresent() ? array(sent) : of(sent.type(), sent))
                .or(() -> omitsUnknown || !column.sent()
                        ? Optional.empty()
                        : Optional.of(DebeziumType.text(ConnectType.STRING.required())))
                .map(type -> declared(type, column));
    }

    private DebeziumType declared(DebeziumType type, Column column) {
        boolean mayBeNull = column.nullable()
                || (!column.declaration().equals(Declaration.NONE)
                        && !column.declaration().notNull());
        // Kafka Connect's converters read NULL as the field's default, so a value that may be NULL has none.
        ConnectSchema schema = type.schema()
                .withDefault(
                        isKey()
                                ? DebeziumDefaults.ofKey(column, type)
                                : mayBeNull ? null : DebeziumDefaults.ofValue(column, type));
        return new DebeziumType(mayBeNull ? schema.orNull() : schema, type.converter());
    }

    private boolean isKey() {
        return part == DebeziumFormat.Schemas.KEY;
    }

    private Optional<DebeziumType> array(Column column) {
        ColumnType element = column.type().element().orElseThrow();
        boolean known = format.replaced() == null
                || !NOT_IN_ARRAYS.contains(DebeziumPostgresTypes.knownName(element.sourceName(), column.declaration()));
        return of(element, column)
                .filter(type -> known)
                .or(() -> format.replaced() == null
                        ? Optional.of(DebeziumType.text(ConnectType.STRING.required()))
                        : Optional.empty())
                .map(type -> new DebeziumType(
                        ConnectSchema.array(
                                isKey() && type.schema().name().endsWith(".Enum")
                                        ? type.schema()
                                        : type.schema().orNull()),
                        cell -> elements(cell, type, new ArrayList<>())));
    }

    private List<@Nullable Object> elements(Cell array, DebeziumType type, List<@Nullable Object> values) {
        for (Cell element : array.elements()) {
            if (element.isArray() && format.hasSchemaIn(part)) {
                throw new ValueRefusedException();
            }
            values.add(element.isArray() ? elements(element, type, new Dimension()) : type.valueOf(element));
        }
        return values;
    }

    private Optional<DebeziumType> of(ColumnType type, Column column) {
        return type.kind() != ValueKind.OTHER
                ? Optional.of(plain(type))
                : column.declaration().parts(Declaration.Part.Kind.ENUM).stream()
                        .filter(labels -> labels.name().equals(type.sourceName()))
                        .findFirst()
                        .map(labels -> DebeziumType.text(ConnectType.STRING
                                .called("data.Enum")
                                .with("allowed", String.join(",", labels.members()))))
                        .or(() -> type.sourceName().equals("money")
                                ? Optional.of(money())
                                : DebeziumPostgresTypes.of(type.sourceName(), column.declaration()));
    }

    private DebeziumType plain(ColumnType type) {
        return switch (type.kind()) {
            case BOOLEAN -> new DebeziumType(ConnectType.BOOLEAN.required(), ordinary(Cell::asBoolean));
            case INT16 -> new DebeziumType(ConnectType.INT16.required(), ordinary(Cell::asLong));
            case INT32 -> new DebeziumType(ConnectType.INT32.required(), ordinary(Cell::asLong));
            case INT64 -> new DebeziumType(ConnectType.INT64.required(), ordinary(Cell::asLong));
            case FLOAT32 -> new DebeziumType(ConnectType.FLOAT.required(), ordinary(Cell::asFloat));
            case FLOAT64 -> new DebeziumType(ConnectType.DOUBLE.required(), ordinary(Cell::asDouble));
            case BYTES -> new DebeziumType(ConnectType.BYTES.required(), ordinary(Cell::asBytes));
            case TEXT, OTHER -> DebeziumType.text(ConnectType.STRING.required());
            case UUID -> DebeziumType.text(ConnectType.STRING.called("data.Uuid"));
            case DECIMAL -> decimal(type, Cell::asDecimal);
            case DATE -> DebeziumTimes.date();
            case TIME -> DebeziumTimes.time(type);
            case TIMESTAMP -> DebeziumTimes.timestamp(type);
            case INSTANT -> DebeziumTimes.instant(type);
        };
    }

    /** The text is like {@code -$1,000.00}. */
    private DebeziumType money() {
        return decimal(
                new ColumnType(ValueKind.DECIMAL, 19, MONEY_DIGITS, "money"),
                cell -> new BigDecimal(cell.asText().replaceAll("[$,]", "")));
    }

    private DebeziumType decimal(ColumnType type, Function<Cell, BigDecimal> amount) {
        boolean declared = type.precision() != ColumnType.UNLIMITED;
        Function<Cell, BigDecimal> scaled = declared ? amount.andThen(value -> value.setScale(type.scale())) : amount;
        return switch (format.decimals()) {
            case STRING ->
                new DebeziumType(
                        ConnectType.STRING.required(),
                        cell -> cell.isSpecial()
                                ? nameOf(cell)
                                : scaled.apply(cell).toPlainString());
            case DOUBLE ->
                new DebeziumType(
                        ConnectType.DOUBLE.required(),
                        cell -> cell.isSpecial()
                                ? Double.parseDouble(cell.asText())
                                : amount.apply(cell).doubleValue());
            case PRECISE -> declared ? fixedScale(type, scaled) : variableScale();
        };
    }

    private static DebeziumType fixedScale(ColumnType type, Function<Cell, BigDecimal> amount) {
        ConnectSchema schema =
                ConnectType.BYTES.required().named(ConnectSchema.DECIMAL, 1).with(ConnectSchema.SCALE, type.scale());
        return new DebeziumType(
                type.sourceName().equals("money") ? schema : schema.with(ConnectSchema.PRECISION, type.precision()),
                ordinary(cell -> amount.apply(cell).unscaledValue().toByteArray()));
    }

    private static DebeziumType variableScale() {
        return new DebeziumType(
                ConnectSchema.struct(List.of(
                                ConnectType.INT32.required().as("scale"),
                                ConnectType.BYTES.required().as("value")))
                        .named("io.debezium.data.VariableScaleDecimal", 1)
                        .described("Variable scaled decimal"),
                ordinary(cell -> {
                    BigDecimal stripped = cell.asDecimal().stripTrailingZeros();
                    BigDecimal value = stripped.setScale(Math.max(0, stripped.scale()));
                    return List.of(value.scale(), value.unscaledValue().toByteArray());
                }));
    }

    private static String nameOf(Cell special) {
        return SpecialValue.NAN.equals(special.value())
                ? "NAN"
                : SpecialValue.INFINITY.equals(special.value()) ? "POSITIVE_INFINITY" : "NEGATIVE_INFINITY";
    }

    private static Function<Cell, Object> ordinary(Function<Cell, Object> converter) {
        return cell -> {
            if (cell.isSpecial()) {
                throw new ValueRefusedException();
            }
            return converter.apply(cell);
        };
    }
}
