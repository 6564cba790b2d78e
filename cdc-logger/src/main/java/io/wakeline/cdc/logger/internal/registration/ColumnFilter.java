package io.wakeline.cdc.logger.internal.registration;

import com.google.common.collect.Streams;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies a registration's column list and masks to one schema. It fails closed: if they do not match the schema,
 * nothing may be written. Not thread-safe.
 */
public final class ColumnFilter {
    private final ColumnRules rules;
    private final TableSchema schema;
    private final int[] kept;
    private final @Nullable Mask[] masks;
    private final @Nullable RowBuilder builder;

    /** {@code backfill} has the source's schema, and the values that existing rows have in newly added columns. */
    public ColumnFilter(Row backfill, Admission admission, @Nullable LoggedTable logged) {
        TableSchema source = backfill.schema();
        rules = new ColumnRules(source, admission, logged);
        List<Column> columns = rules.listed().stream().map(rules::asLogged).toList();
        TableSchema.Builder filtered = source.toBuilder()
                .formerNames(logged == null ? List.of() : formerNames(logged.schema(), columns))
                .registration(admission.registration())
                .columns(columns);
        TableSchema plain = (admission.definition().onlyEvents() ? filtered.eventsOnly() : filtered).build();
        kept = columns.stream()
                .mapToInt(column -> source.indexOf(column.name()))
                .toArray();
        masks = rules.listed().stream().map(rules.masks()::get).toArray(Mask[]::new);
        boolean changesRows = !rules.withheld().isEmpty() || !rules.masks().isEmpty();
        schema = withBackfill(
                plain,
                backfill.isEmpty() || !problem().isEmpty() ? Row.empty(plain) : apply(backfill, new RowBuilder(plain)),
                logged == null ? Row.empty(plain) : logged.schema().backfill(),
                logged != null
                        && logged.terms().masks().equals(admission.terms().masks()));
        builder = changesRows ? new RowBuilder(schema) : null;
    }

    /** Why nothing may be written; empty if the list and the masks fit. */
    public String problem() {
        return rules.problem();
    }

    /** The schema as it is logged. */
    public TableSchema schema() {
        return schema;
    }

    public List<Integer> withheld() {
        return rules.withheld();
    }

    /** The masks, keyed by each masked column as the source defines it. */
    public Map<Column, Mask> masks() {
        return rules.masks();
    }

    public Row apply(Row row) {
        return builder == null ? row.as(schema) : apply(row, builder);
    }

    private Row apply(Row row, RowBuilder out) {
        for (int index = 0; index < kept.length; index++) {
            Mask mask = masks[index];
            if (mask == null) {
                out.addCell(row.cell(kept[index]));
            } else {
                mask.apply(row.cell(kept[index]), out);
            }
        }
        return out.build();
    }

    private static List<TableSchema.FormerName> formerNames(TableSchema before, List<Column> now) {
        Function<Column, TableSchema.FormerName> nameOf =
                column -> new TableSchema.FormerName(column.id(), column.name());
        Set<TableSchema.FormerName> names = new LinkedHashSet<>(before.formerNames());
        before.columns().stream()
                .filter(column -> column.id() != Column.IN_DOUBT)
                .map(nameOf)
                .forEach(names::add);
        now.stream().map(nameOf).forEach(names::remove);
        return List.copyOf(names);
    }

    /** A column keeps its backfill value as long as its type can hold the value and its mask is unchanged. */
    private static TableSchema withBackfill(TableSchema schema, Row added, Row earlier, boolean sameMasks) {
        if (added.isEmpty() && earlier.isEmpty()) {
            return schema;
        }
        Map<Integer, Cell> byId = new HashMap<>();
        Stream.concat(
                        Streams.stream(earlier)
                                .filter(cell ->
                                        sameMasks || !cell.column().type().isMasked()),
                        Streams.stream(added))
                .filter(cell -> cell.hasValue() && cell.column().id() != Column.IN_DOUBT)
                .forEach(cell -> byId.put(cell.column().id(), cell));
        RowBuilder values = new RowBuilder(schema);
        for (Column column : schema.columns()) {
            Optional.ofNullable(byId.get(column.id()))
                    .filter(cell -> cell.column().type().widensTo(column.type()))
                    .ifPresentOrElse(cell -> values.add(cell.value()), values::addAbsent);
        }
        return schema.withBackfill(values.build());
    }
}
