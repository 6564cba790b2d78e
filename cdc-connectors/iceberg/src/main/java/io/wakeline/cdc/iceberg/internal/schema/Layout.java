package io.wakeline.cdc.iceberg.internal.schema;

import com.google.common.collect.Iterables;
import java.util.List;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;

/** The schema and the partition spec in which a copy's files are written. */
public record Layout(Schema schema, PartitionSpec spec) {
    public static Layout of(TableMetadata table) {
        return new Layout(table.schema(), table.spec());
    }

    public static Layout parse(String schemaJson, String specJson) {
        Schema schema = SchemaParser.fromJson(schemaJson);
        return new Layout(schema, PartitionSpecParser.fromJson(schema, specJson));
    }

    /** The table's metadata with this layout as its current one. The sort order stays if all its columns do. */
    public TableMetadata applyTo(TableMetadata table) {
        if (isSameAs(of(table))) {
            return table;
        }
        TableMetadata.Builder next = TableMetadata.buildFrom(table)
                .setCurrentSchema(schema, Math.max(table.lastColumnId(), schema.highestFieldId()))
                .setDefaultPartitionSpec(spec);
        if (table.sortOrder().fields().stream().anyMatch(field -> schema.findField(field.sourceId()) == null)) {
            next.setDefaultSortOrder(SortOrder.unsorted());
        }
        return next.build();
    }

    /** False if another program has added a partition spec, so that this one would get another id than its files name. */
    public boolean fits(TableMetadata table) {
        return applyTo(table).defaultSpecId() == spec.specId();
    }

    /** Partition fields are compared as text, since Iceberg has several classes for one transform and those are not equal. */
    public boolean isSameAs(Layout other) {
        return schema.asStruct().equals(other.schema.asStruct())
                && spec.fields().toString().equals(other.spec.fields().toString());
    }

    public List<Types.NestedField> fields() {
        return schema.columns();
    }

    /** The place of the field with exactly this name, or -1. */
    public int placeOf(String name) {
        return Iterables.indexOf(fields(), field -> field.name().equals(name));
    }
}
