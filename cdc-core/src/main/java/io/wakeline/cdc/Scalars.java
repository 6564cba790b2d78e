package io.wakeline.cdc;

import com.google.common.primitives.Primitives;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Java types that each value kind converts to. Numbers only widen, so no value is ever rounded or truncated. */
final class Scalars {
    private static final Pattern SEPARATORS = Pattern.compile("[\\s_-]");
    private static final Set<Class<?>> TYPES = Set.of(
            Object.class,
            String.class,
            byte[].class,
            BigInteger.class,
            BigDecimal.class,
            UUID.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            Instant.class,
            OffsetDateTime.class,
            ZonedDateTime.class);

    private Scalars() {}

    static boolean has(Class<?> type) {
        return TYPES.contains(type) || type.isEnum() || type.isPrimitive() || Primitives.isWrapperType(type);
    }

    /**
     * The form in which {@code unit_price} and {@code unitPrice}, or {@code on hold} and {@code ON_HOLD}, are equal.
     */
    static String folded(String name) {
        return SEPARATORS.matcher(name).replaceAll("").toLowerCase(Locale.ROOT);
    }

    /** For cells that hold a value. */
    static CellReader reader(ColumnType column, Class<?> target) {
        CellReader reader = target == Object.class
                ? Cell::value
                : target.isEnum() && (column.kind() == ValueKind.TEXT || column.kind() == ValueKind.OTHER)
                        ? ofEnum(target)
                        : readers(column).get(Primitives.wrap(target));
        if (reader == null) {
            throw new CellReader.Mismatch(
                    "that type cannot hold every " + column + ". Declare it as " + usualFor(column));
        }
        return reader;
    }

    static String usualFor(ColumnType column) {
        return ArrayColumn.isArray(column)
                ? "List<" + usualFor(ArrayColumn.elementOf(column)) + ">"
                : readers(column).keySet().iterator().next().getSimpleName();
    }

    /** The narrowest type comes first. */
    private static Map<Class<?>, CellReader> readers(ColumnType column) {
        Map<Class<?>, CellReader> readers = new LinkedHashMap<>();
        switch (column.kind()) {
            case BOOLEAN -> readers.put(Boolean.class, Cell::asBoolean);
            case INT16, INT32, INT64 -> addIntegers(column.kind(), readers);
            case FLOAT32 -> {
                readers.put(Float.class, Cell::asFloat);
                readers.put(Double.class, cell -> (double) cell.asFloat());
            }
            case FLOAT64 -> readers.put(Double.class, Cell::asDouble);
            case DECIMAL -> addDecimals(column, readers);
            case TEXT, OTHER -> readers.put(String.class, Cell::asText);
            case BYTES -> readers.put(byte[].class, Cell::asBytes);
            case UUID -> readers.put(UUID.class, Cell::value);
            case DATE -> readers.put(LocalDate.class, Cell::value);
            case TIME -> readers.put(LocalTime.class, Cell::value);
            case TIMESTAMP -> readers.put(LocalDateTime.class, Cell::value);
            case INSTANT -> {
                readers.put(Instant.class, Scalars::instant);
                readers.put(OffsetDateTime.class, cell -> instant(cell).atOffset(ZoneOffset.UTC));
                readers.put(ZonedDateTime.class, cell -> instant(cell).atZone(ZoneOffset.UTC));
            }
        }
        return readers;
    }

    private static void addIntegers(ValueKind kind, Map<Class<?>, CellReader> readers) {
        if (kind == ValueKind.INT16) {
            readers.put(Short.class, cell -> (short) cell.asLong());
        }
        if (kind != ValueKind.INT64) {
            readers.put(Integer.class, cell -> (int) cell.asLong());
            readers.put(Double.class, cell -> (double) cell.asLong());
        }
        if (kind == ValueKind.INT16) {
            readers.put(Float.class, cell -> (float) cell.asLong());
        }
        readers.put(Long.class, Cell::asLong);
        readers.put(BigInteger.class, cell -> BigInteger.valueOf(cell.asLong()));
        readers.put(BigDecimal.class, cell -> BigDecimal.valueOf(cell.asLong()));
    }

    private static void addDecimals(ColumnType column, Map<Class<?>, CellReader> readers) {
        readers.put(BigDecimal.class, Cell::asDecimal);
        if (column.precision() != ColumnType.UNLIMITED && column.scale() <= 0) {
            int digits = column.precision() - column.scale();
            readers.put(BigInteger.class, cell -> cell.asDecimal().toBigIntegerExact());
            if (digits <= 18) {
                readers.put(Long.class, cell -> cell.asDecimal().longValueExact());
            }
            if (digits <= 9) {
                readers.put(Integer.class, cell -> cell.asDecimal().intValueExact());
            }
        }
    }

    private static Instant instant(Cell cell) {
        return Instant.ofEpochSecond(cell.epochSecond(), cell.nano());
    }

    private static CellReader ofEnum(Class<?> type) {
        Map<String, Enum<?>> exact = new LinkedHashMap<>();
        Stream.of(type.getEnumConstants())
                .map(constant -> (Enum<?>) constant)
                .forEach(each -> exact.put(each.name(), each));
        Map<String, List<Enum<?>>> similar =
                exact.values().stream().collect(Collectors.groupingBy(each -> folded(each.name())));
        similar.forEach((name, constants) -> {
            if (constants.size() == 1) {
                exact.putIfAbsent(constants.get(0).name().toLowerCase(Locale.ROOT), constants.get(0));
            }
        });
        return cell -> {
            String label = cell.asText();
            Enum<?> constant = exact.get(label);
            if (constant != null) {
                return constant;
            }
            List<Enum<?>> constants = similar.getOrDefault(folded(label), List.of());
            if (constants.size() != 1) {
                throw new CellReader.Mismatch("its value matches " + (constants.isEmpty() ? "none" : "several") + " of "
                        + Arrays.toString(type.getEnumConstants()));
            }
            return constants.get(0);
        };
    }
}
