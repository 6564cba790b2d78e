package io.wakeline.cdc.iceberg.internal.schema;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import org.apache.iceberg.types.Types;

/**
 * The fields by which an update or a delete finds its row.
 *
 * @param unique false if several rows may have the same values in them, of which any one will do
 */
public record KeyFields(List<Integer> ids, boolean unique) {
    public static final KeyFields NONE = new KeyFields(List.of(), false);

    /** A table with no key, or with a key that two rows may share, goes by all columns that its old rows have. */
    static List<Column> columnsOf(TableSchema source) {
        List<Column> columns = source.deferrableKey() && source.identity().isEmpty()
                ? source.columns()
                : source.keySchema().columns();
        return columns.stream()
                .filter(column ->
                        column.sent() && !(column.derived() && !source.key().contains(column.name())))
                .toList();
    }

    /** Their places among these fields. */
    public int[] placesIn(List<Types.NestedField> fields) {
        return ids.stream()
                .mapToInt(id -> Iterables.indexOf(fields, field -> field.fieldId() == id))
                .toArray();
    }
}
