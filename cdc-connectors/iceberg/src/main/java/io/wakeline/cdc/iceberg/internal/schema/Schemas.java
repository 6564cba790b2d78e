package io.wakeline.cdc.iceberg.internal.schema;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.TableRefusedException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Derives Iceberg schemas from the source's. A column keeps its field id wherever Iceberg's schema evolution allows that, and gets a new
 * one otherwise. All fields are optional, and none is an identifier field, since Databricks refuses those.
 */
public final class Schemas {
    private final Schema old;
    private int lastId;

    /** New fields get ids above {@code lastId}. */
    public Schemas(Schema old, int lastId) {
        this.old = old;
        this.lastId = Math.max(lastId, old.highestFieldId());
    }

    /** The columns that get a field. A generated column whose values the source never sends gets none. */
    public static List<Column> columnsOf(TableSchema source) {
        return source.columns().stream().filter(Column::sent).toList();
    }

    /** The schema of a table that has no rows yet, or whose rows are all replaced. It has the source's columns and no others. */
    public Schema replaced(TableSchema source) {
        return new Schema(columnsOf(source).stream()
                .map(column -> fieldFor(column, old.asStruct().field(column.name())))
                .toList());
    }

    /**
     * The schema in which the present rows and the source's can stand together, with columns matched by name. It keeps every field, also
     * one that is wider than its column.
     *
     * @throws TableRefusedException if a field and its column have unrelated types
     */
    public Schema united(TableSchema source) {
        Map<String, Types.NestedField> fields = new LinkedHashMap<>();
        old.columns().forEach(field -> fields.put(field.name(), field));
        for (Column column : columnsOf(source)) {
            Types.NestedField field = fields.get(column.name());
            if (field == null || !holds(field.type(), typeOf(column))) {
                if (field != null && !holds(typeOf(column), field.type())) {
                    throw new TableRefusedException("Column " + column.name() + " of " + source.table() + " is "
                            + column.type() + ", and its Iceberg table has rows in which it is " + field.type()
                            + ". Rename that column in the Iceberg table");
                }
                fields.put(column.name(), fieldFor(column, field));
            }
        }
        return new Schema(List.copyOf(fields.values()));
    }

    /**
     * The schema after a migration. Fields that the source never had stay at the end.
     *
     * @param defaults the values of new columns, by name, that the rows get as the field's initial default
     */
    public Schema altered(SchemaChange change, Map<String, Object> defaults) {
        Map<String, Types.NestedField> fields = new LinkedHashMap<>();
        for (Column column : columnsOf(change.after())) {
            Types.NestedField earlier = change.earlier(column)
                    .map(was -> old.asStruct().field(was.name()))
                    .orElse(null);
            Types.NestedField field = fieldFor(column, earlier);
            Object value = defaults.get(column.name());
            fields.put(
                    column.name(),
                    value == null
                            ? field
                            : Types.NestedField.from(field)
                                    .withInitialDefault(Expressions.lit(
                                            value instanceof CharSequence text ? text.toString() : value))
                                    .build());
        }
        Set<String> fromSource =
                change.before().columns().stream().map(Column::name).collect(Collectors.toSet());
        old.columns().stream()
                .filter(field -> !fromSource.contains(field.name()))
                .forEach(field -> fields.putIfAbsent(field.name(), field));
        return new Schema(List.copyOf(fields.values()));
    }

    /** Whether the table's metadata can hold this value as a default. It is JSON, which has no NaN, and a list may only default to null. */
    public static boolean canBeDefault(Object value) {
        return !(value instanceof List)
                && !((value instanceof Double || value instanceof Float)
                        && !Double.isFinite(((Number) value).doubleValue()));
    }

    /** The first column for which the schema has no field that holds its values. */
    public static Optional<Column> missingIn(Schema schema, TableSchema source) {
        return columnsOf(source).stream()
                .filter(column -> Optional.ofNullable(schema.asStruct().field(column.name()))
                        .filter(field -> holds(field.type(), typeOf(column)))
                        .isEmpty())
                .findFirst();
    }

    private Types.NestedField fieldFor(Column column, Types.@Nullable NestedField earlier) {
        Type type = typeOf(column);
        if (earlier == null || !evolves(earlier.type(), type)) {
            return Types.NestedField.optional(++lastId, column.name(), Values.typeOf(column.type(), () -> ++lastId));
        }
        return Types.NestedField.from(earlier)
                .asOptional()
                .withName(column.name())
                .ofType(type.isListType() ? earlier.type() : type)
                .build();
    }

    /** The type with no valid id for a list's elements, to compare it with others. */
    private static Type typeOf(Column column) {
        return Values.typeOf(column.type(), () -> 0);
    }

    /** Whether a field can go from one type to the other with no change to its files. */
    private static boolean evolves(Type from, Type to) {
        if (from.isListType() && to.isListType()) {
            return from.asListType().isElementOptional()
                    && from.asListType().elementType().equals(to.asListType().elementType());
        }
        return to.isPrimitiveType() && TypeUtil.isPromotionAllowed(from, to.asPrimitiveType());
    }

    private static boolean holds(Type wide, Type narrow) {
        return evolves(narrow, wide) || (wide.typeId() == Type.TypeID.STRING && narrow.typeId() == Type.TypeID.DECIMAL);
    }
}
