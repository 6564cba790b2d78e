package io.wakeline.cdc.iceberg.internal.rows;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.iceberg.internal.index.RowKey;
import io.wakeline.cdc.iceberg.internal.schema.RowMapping;
import io.wakeline.cdc.iceberg.internal.schema.Values;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.roaringbitmap.RoaringBitmap;

/** The rows of a partition, a cascade or a tenant, which are found by reading the columns of their conditions. */
public final class SelectedRows {
    private final TableRows rows;
    private final RowSelection selection;
    private final Map<String, Column> columns = new LinkedHashMap<>();

    public SelectedRows(TableRows rows, RowSelection selection) {
        this.rows = rows;
        this.selection = selection;
        selection
                .bounds()
                .conditions()
                .forEach(condition -> columns.put(condition.column().name(), condition.column()));
    }

    /** Deletes them, and returns their positions in each file. */
    public Map<RowFile, RoaringBitmap> delete() throws IOException {
        List<Types.NestedField> fields = rows.layout().fields().stream()
                .filter(field ->
                        columns.containsKey(field.name()) || rows.key().ids().contains(field.fieldId()))
                .toList();
        List<String> names = Lists.transform(fields, Types.NestedField::name);
        int[] keyPlaces = rows.key().placesIn(fields);
        RowKey.Encoder keys = new RowKey.Encoder(rows.key().unique());
        Expression filter = filter();
        InclusiveMetricsEvaluator statistics =
                new InclusiveMetricsEvaluator(rows.layout().schema(), filter);
        Map<RowFile, RoaringBitmap> deleted = new LinkedHashMap<>();
        for (RowFile file : rows.finishedFiles()) {
            if (statistics.eval(file.description())) {
                ParquetRows.readLive(file, fields, filter, (position, values) -> {
                    if (selection.contains(name -> Values.toSource(
                            values[names.indexOf(name)],
                            requireNonNull(columns.get(name)).type()))) {
                        rows.deleteAt(file, position, keys.of(values, keyPlaces));
                        deleted.computeIfAbsent(file, any -> new RoaringBitmap())
                                .add(position);
                    }
                });
            }
        }
        return deleted;
    }

    /** Gives them the cells that are present. */
    public void update(RowMapping mapping, Row cells) throws IOException {
        for (Map.Entry<RowFile, RoaringBitmap> old : delete().entrySet()) {
            ParquetRows.readAt(
                    old.getKey(),
                    rows.layout().fields(),
                    old.getValue(),
                    (position, values) -> rows.append(mapping.overlay(cells, values)));
        }
    }

    /** The conditions that Iceberg's statistics can rule out. It may let more rows through than the selection has, and never fewer. */
    private Expression filter() {
        Expression filter = Expressions.alwaysTrue();
        List<Bounds.Condition> conditions = selection.bounds().conditions();
        for (int index = 0; index < conditions.size(); index++) {
            Bounds.Condition condition = conditions.get(index);
            Type type = rows.layout()
                    .schema()
                    .asStruct()
                    .fieldType(condition.column().name());
            boolean comparable = switch (condition.column().type().kind()) {
                case INT16, INT32, INT64, DATE, TIMESTAMP, INSTANT -> true;
                case TEXT, UUID ->
                    condition instanceof Bounds.OneOf
                            && (selection.matches().isEmpty()
                                    || selection.matches().get(index).equals(Cascade.Match.EXACT));
                default -> false;
            };
            filter = comparable ? Expressions.and(filter, expressionOf(condition, type)) : filter;
        }
        return filter;
    }

    private static Expression expressionOf(Bounds.Condition condition, Type type) {
        String name = condition.column().name();
        UnaryOperator<Object> literalOf = value -> {
            Object stored = requireNonNull(Values.of(condition.cell(value), type));
            return stored instanceof CharSequence ? stored.toString() : stored;
        };
        try {
            if (condition instanceof Bounds.OneOf among) {
                return Expressions.in(
                        name, among.values().stream().map(literalOf).toList());
            } else if (condition instanceof Bounds.Range range) {
                return Expressions.and(
                        range.from()
                                .<Expression>map(from -> Expressions.greaterThanOrEqual(name, literalOf.apply(from)))
                                .orElse(Expressions.alwaysTrue()),
                        range.to()
                                .<Expression>map(to -> Expressions.lessThan(name, literalOf.apply(to)))
                                .orElse(Expressions.alwaysTrue()));
            }
            return Expressions.isNull(name);
        } catch (ValueRefusedException infinite) {
            return Expressions.alwaysTrue();
        }
    }
}
