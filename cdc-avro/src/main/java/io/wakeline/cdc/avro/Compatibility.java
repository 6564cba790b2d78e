package io.wakeline.cdc.avro;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/**
 * Judges whether old messages still read correctly with a new schema. Avro's own check goes by names and ignores
 * logical types, so it would let 1.5 be read as 0.015; this one goes by column ids and logical types.
 */
final class Compatibility {
    /**
     * The record property that lists the ids of omitted columns. The record's messages must not be read with those
     * columns' defaults.
     */
    static final String WITHHELD = "withheldColumnIds";

    private Compatibility() {}

    /** Returns what would be misread, if anything, in older messages that are read with the newer schema. */
    static Optional<String> problem(Schema older, Schema newer, List<TableSchema.FormerName> formerNames) {
        List<Schema.Field> before = columns(older).toList();
        List<Schema.Field> after = columns(newer).toList();
        List<?> withheld = unwrapped(older).getObjectProp(WITHHELD) instanceof List<?> ids ? ids : List.of();
        // A table that was replaced shares no id with the old one. It is reloaded, and its columns are matched by name.
        boolean byId = after.stream()
                .anyMatch(field ->
                        idOf(field) != Column.IN_DOUBT && before.stream().anyMatch(old -> idOf(old) == idOf(field)));
        for (Schema.Field field : after) {
            String name = field.getProp("columnName");
            boolean known = byId && idOf(field) != Column.IN_DOUBT;
            if (withheld.contains(idOf(field))) {
                return Optional.of("column " + name + " was left out of them, and they would show its default");
            }
            for (Schema.Field old : before) {
                boolean readAsIt =
                        old.name().equals(field.name()) || field.aliases().contains(old.name());
                if (known && idOf(old) != Column.IN_DOUBT && readAsIt != (idOf(old) == idOf(field))) {
                    return Optional.of(
                            readAsIt
                                    ? "column " + name + " has taken the name of another column"
                                    : "column " + name + " was renamed");
                }
                if (readAsIt && !reads(field, old)) {
                    return Optional.of("column " + name + " went from " + old.getProp("sourceType") + " to "
                            + field.getProp("sourceType"));
                }
            }
            if (known
                    && before.stream().noneMatch(old -> old.name().equals(field.name()))
                    && formerNames.stream()
                            .anyMatch(former -> former.name().equals(name) && former.id() != idOf(field))) {
                return Optional.of("column " + name + " reuses the name of an earlier column");
            }
        }
        return Optional.empty();
    }

    private static boolean reads(Schema.Field field, Schema.Field old) {
        Schema now = valueType(field);
        Schema then = valueType(old);
        if (now.getLogicalType() instanceof LogicalTypes.Decimal wide
                && then.getLogicalType() instanceof LogicalTypes.Decimal narrow) {
            return wide.getScale() == narrow.getScale() && wide.getPrecision() >= narrow.getPrecision();
        }
        boolean widened = now.equals(Schema.create(Schema.Type.LONG)) && then.equals(Schema.create(Schema.Type.INT));
        // A user who maps a column as text has asked for exactly this type change.
        return now.equals(then) || widened || ColumnType.MAPPED_TEXT.toString().equals(field.getProp("sourceType"));
    }

    private static Stream<Schema.Field> columns(Schema record) {
        return unwrapped(record).getFields().stream()
                .flatMap(field ->
                        field.schema().getType() == Schema.Type.RECORD ? columns(field.schema()) : Stream.of(field))
                .filter(field -> field.getProp("columnName") != null);
    }

    private static Schema unwrapped(Schema record) {
        String child = record.getProp(WrapperLayout.PROPERTY);
        return child == null ? record : new Schema.Parser().parse(child);
    }

    private static Schema valueType(Schema.Field field) {
        List<Schema> branches = field.schema().getTypes();
        return branches.get(branches.get(0).isNullable() ? 1 : 0);
    }

    private static int idOf(Schema.Field field) {
        return ((Number) field.getObjectProp("columnId")).intValue();
    }
}
