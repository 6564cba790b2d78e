package io.wakeline.cdc;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.primitives.Primitives;
import com.google.common.reflect.TypeToken;
import java.lang.reflect.Array;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Converts the cells of one column to one Java type, and fails if a conversion would not be exact. */
@FunctionalInterface
interface CellReader {
    /** Converts a cell, or throws a {@link Mismatch} if its value does not fit. */
    @Nullable
    Object read(Cell cell);

    /** Explains why a column or a value does not fit the Java type. The message never contains the value. */
    final class Mismatch extends RuntimeException {
        Mismatch(String reason) {
            super(reason, null, false, false);
        }
    }

    /**
     * Throws a {@link Mismatch} if no value of the column would fit. If the mapper is null, JSON is read with the
     * default mapper.
     */
    static CellReader of(ColumnType column, Type target, @Nullable ObjectMapper mapper) {
        TypeToken<?> token = TypeToken.of(target);
        Class<?> raw = token.getRawType();
        if (raw == Cell.class) {
            return cell -> cell;
        } else if (raw == Sent.class) {
            CellReader inner = of(column, argument(token, Sent.class), mapper);
            return cell -> cell.isPresent() ? Sent.of(inner.read(cell)) : Sent.nothing();
        } else if (raw == Optional.class) {
            CellReader inner = of(column, argument(token, Optional.class), mapper);
            return cell -> Optional.ofNullable(inner.read(cell));
        }
        CellReader values = ofValues(column, token, mapper);
        boolean takesSpecial = raw == String.class || raw == Object.class;
        return cell -> cell.hasValue() && (takesSpecial || !cell.isSpecial()) ? values.read(cell) : noValue(cell, raw);
    }

    private static @Nullable Object noValue(Cell cell, Class<?> target) {
        if (cell.isSpecial()) {
            throw new Mismatch("it holds a special value, such as NaN or infinity. Declare it as a String or a Cell");
        } else if (!cell.isPresent()) {
            throw new Mismatch(
                    cell.column().sent()
                            ? "the source did not send it, as with an unchanged large value or an old row. Declare it as Sent<...>, or give the table REPLICA IDENTITY FULL, which helps only later changes"
                            : "it is generated, and the source never sends it. Leave it out");
        } else if (target.isPrimitive()) {
            throw new Mismatch(
                    "it is NULL. Declare it as " + Primitives.wrap(target).getSimpleName());
        }
        return null;
    }

    private static CellReader ofValues(ColumnType column, TypeToken<?> target, @Nullable ObjectMapper mapper) {
        Class<?> raw = target.getRawType();
        boolean json = column.sourceName().matches("jsonb?");
        if (raw == String.class) {
            return Cell::asText;
        } else if (json || (column.kind() == ValueKind.TEXT && !Scalars.has(raw))) {
            return JsonReader.of(target.getType(), mapper);
        } else if (Scalars.has(raw)) {
            return Scalars.reader(column, raw);
        } else if (ArrayColumn.isArray(column) && (raw.isArray() || isCollection(raw))) {
            return ofArray(column, target, mapper);
        }
        throw new Mismatch("a value of type " + column + " cannot be converted to that type. Declare it as "
                + Scalars.usualFor(column));
    }

    private static CellReader ofArray(ColumnType column, TypeToken<?> target, @Nullable ObjectMapper mapper) {
        TypeToken<?> inner = target.isArray()
                ? requireNonNull(target.getComponentType())
                : TypeToken.of(argument(target, Iterable.class));
        Class<?> raw = inner.getRawType();
        ColumnType element = ArrayColumn.elementOf(column);
        boolean nests = (isCollection(raw) || (raw.isArray() && raw != byte[].class))
                && !element.sourceName().matches("jsonb?");
        CellReader each = of(nests ? column : element, inner.getType(), mapper);
        return cell -> {
            List<@Nullable Object> values = new ArrayList<>();
            for (Cell item : cell.elements()) {
                if (item.hasValue() && raw != Cell.class && item.isArray() != nests) {
                    throw new Mismatch("its array has " + (nests ? "fewer" : "more") + " dimensions than that type");
                }
                values.add(each.read(item));
            }
            return collected(values, target.getRawType());
        };
    }

    private static Object collected(List<@Nullable Object> values, Class<?> target) {
        if (!target.isArray()) {
            return target == Set.class ? new LinkedHashSet<>(values) : values;
        }
        Object array = Array.newInstance(target.getComponentType(), values.size());
        for (int index = 0; index < values.size(); index++) {
            Array.set(array, index, values.get(index));
        }
        return array;
    }

    private static boolean isCollection(Class<?> type) {
        return type == Set.class || (type != Object.class && type.isAssignableFrom(List.class));
    }

    private static Type argument(TypeToken<?> type, Class<?> generic) {
        return type.resolveType(generic.getTypeParameters()[0]).getType();
    }
}
