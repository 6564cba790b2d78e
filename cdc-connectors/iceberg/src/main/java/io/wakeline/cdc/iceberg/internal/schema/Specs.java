package io.wakeline.cdc.iceberg.internal.schema;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableSchema;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.transforms.Transforms;

/** Derives a table's partition spec for a new schema. */
public final class Specs {
    /** The transform is its name, since Iceberg has several classes for one transform and those are not equal. */
    private record Field(int sourceId, String transform) {}

    private Specs() {}

    /** Why a table cannot be partitioned like this. */
    public static Optional<String> problem(Partitioning wanted, TableSchema source) {
        Set<List<Object>> seen = new HashSet<>();
        for (Partitioning.Field field : wanted.fields()) {
            Column column = source.find(field.column()).filter(Column::sent).orElse(null);
            String start = "Table " + source.table() + " cannot be partitioned by " + field.transform() + " of "
                    + field.column();
            if (column == null) {
                return Optional.of(start + ", since it has no such column. Correct the sink's partitions");
            } else if (!field.transform().canTransform(Values.typeOf(column.type(), () -> 0))) {
                return Optional.of(
                        start + ", since that column is " + column.type() + ". Correct the sink's partitions");
            } else if (!seen.add(List.of(column, field.transform().dedupName()))) {
                return Optional.of(start
                        + " as well, since the spec has a field like that already. Correct the sink's partitions");
            }
        }
        return Optional.empty();
    }

    /** The layout with this schema and the spec that the user wants, which must have no {@link #problem}. */
    public static Layout partitioned(TableMetadata table, Schema schema, Partitioning wanted, TableSchema source) {
        return layoutOf(
                table,
                schema,
                wanted.fields().stream()
                        .map(field -> new Field(
                                schema.asStruct()
                                        .field(source.find(field.column())
                                                .orElseThrow()
                                                .name())
                                        .fieldId(),
                                field.transform().toString()))
                        .toList());
    }

    /** The layout with this schema, and those fields of an earlier spec whose columns it still has, under their ids or their names. */
    public static Layout carriedOver(TableMetadata table, Schema schema, Layout earlier) {
        List<Field> fields = new ArrayList<>();
        for (PartitionField field : earlier.spec().fields()) {
            Optional.ofNullable(schema.findField(field.sourceId()))
                    .or(() -> Optional.ofNullable(earlier.schema().findColumnName(field.sourceId()))
                            .map(schema.asStruct()::field))
                    .filter(column ->
                            Transforms.fromString(field.transform().toString()).canTransform(column.type()))
                    .ifPresent(column -> fields.add(
                            new Field(column.fieldId(), field.transform().toString())));
        }
        return layoutOf(table, schema, fields);
    }

    /** Files name their spec by its id, so the spec is taken from the metadata that committing it would give. */
    private static Layout layoutOf(TableMetadata table, Schema schema, List<Field> fields) {
        ObjectNode spec = JsonNodeFactory.instance.objectNode().put("spec-id", 0);
        ArrayNode list = spec.putArray("fields");
        int lastId = table.lastAssignedPartitionId();
        for (Field field : fields) {
            PartitionField known = Stream.concat(Stream.of(table.spec()), table.specs().stream())
                    .flatMap(each -> each.fields().stream())
                    .filter(each -> field.equals(
                            new Field(each.sourceId(), each.transform().toString())))
                    .findFirst()
                    .orElse(null);
            list.addObject()
                    .put("source-id", field.sourceId())
                    .put("transform", field.transform())
                    .put("field-id", known != null ? known.fieldId() : ++lastId)
                    .put("name", known != null ? known.name() : nameOf(field, schema));
        }
        TableMetadata next = new Layout(schema, PartitionSpecParser.fromJson(schema, spec)).applyTo(table);
        // That metadata's own spec may still be bound to a column's type from before it was widened.
        return Layout.parse(SchemaParser.toJson(next.schema()), PartitionSpecParser.toJson(next.spec()));
    }

    /** Iceberg refuses a column with the name of any partition field that the table ever had, so the name has the column's id in it. */
    private static String nameOf(Field field, Schema schema) {
        return schema.findColumnName(field.sourceId()) + "_" + field.transform().replaceAll("\\W", "") + "_"
                + field.sourceId();
    }
}
