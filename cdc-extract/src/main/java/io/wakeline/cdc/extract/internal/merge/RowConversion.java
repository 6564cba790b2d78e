package io.wakeline.cdc.extract.internal.merge;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Converts rows from one schema to another. Not thread-safe. */
public final class RowConversion {
    private static final int LACKING = -1;

    private final TableSchema from;
    private final TableSchema to;

    /** For each column of the new schema, its index in the old one. */
    private final int[] indexes;

    private final boolean samePacking;
    private final RowBuilder builder;

    private RowConversion(TableSchema from, TableSchema to, Function<Column, Object> identity) {
        this.from = from;
        this.to = to;
        List<Object> present = from.columns().stream().map(identity).toList();
        this.indexes =
                to.columns().stream().map(identity).mapToInt(present::indexOf).toArray();
        this.samePacking = present.size() == indexes.length
                && IntStream.range(0, indexes.length)
                        .allMatch(index -> indexes[index] == index
                                && from.columns().get(index).type().kind()
                                        == to.columns().get(index).type().kind());
        this.builder = new RowBuilder(to);
    }

    /** From a member to the table that it is merged into. */
    public static RowConversion byName(TableSchema member, TableSchema table) {
        return new RowConversion(member, table, Column::name);
    }

    /** From an earlier schema of one table to a later one. */
    public static RowConversion byId(TableSchema earlier, TableSchema later) {
        return new RowConversion(earlier, later, Column::id);
    }

    public TableSchema to() {
        return to;
    }

    /** Null if the old schema lacks the column that has this index in the new one. */
    public @Nullable Cell cell(Row row, int index) {
        return indexes[index] == LACKING ? null : row.cell(indexes[index]);
    }

    /** A column that the old schema lacks is not present. */
    public Row sparse(Row row) {
        return convert(row, RowBuilder::addAbsent);
    }

    /** A column that the old schema lacks is NULL, except in an old row that has only its key. */
    public Change convert(Change change) {
        return new Change(
                change.position(),
                change.committedAt(),
                change.operation(),
                convert(change.before(), from.identity().isEmpty() ? RowBuilder::addNull : RowBuilder::addAbsent),
                convert(change.after(), RowBuilder::addNull),
                change.stale(),
                change.source());
    }

    /** Converts a notice about a member's rows into a notice about those rows in the merged table. */
    public TableNotice convert(TableNotice notice) {
        return new TableNotice(
                notice.position(),
                notice.committedAt(),
                notice.kind(),
                sparse(notice.backfill()),
                notice.reason(),
                from.placement()
                        .taggedIn(to)
                        .and(new Bounds(notice.bounds().conditions().stream()
                                .map(this::convert)
                                .toList())),
                notice.span());
    }

    /** Adds a cell, which may be a narrower integer than its new column. */
    public static void add(Cell cell, Column column, RowBuilder out) {
        if (cell.kind() == column.type().kind()) {
            out.addCell(cell);
        } else if (cell.isPresent()) {
            out.add(cell.value());
        } else {
            out.addAbsent();
        }
    }

    /** A condition on a column that the map omits is left unconverted, so that no consumer can apply the notice. */
    private Bounds.Condition convert(Bounds.Condition condition) {
        if (from.columns().stream().noneMatch(condition.column()::isSameAs)) {
            return condition;
        }
        Column column = to.column(condition.column().name());
        UnaryOperator<Object> widened =
                value -> column.type().kind() == ValueKind.INT64 && value instanceof Integer narrow
                        ? (Object) narrow.longValue()
                        : value;
        return condition instanceof Bounds.Range range
                ? new Bounds.Range(column, range.from().map(widened), range.to().map(widened))
                : new Bounds.OneOf(
                        column,
                        ((Bounds.OneOf) condition)
                                .values().stream().map(widened).toList());
    }

    private Row convert(Row row, Consumer<RowBuilder> addLacking) {
        if (row.isEmpty()) {
            return Row.empty(to);
        } else if (samePacking) {
            return row.as(to);
        }
        for (int index = 0; index < indexes.length; index++) {
            if (indexes[index] == LACKING) {
                addLacking.accept(builder);
            } else {
                add(row.cell(indexes[index]), to.columns().get(index), builder);
            }
        }
        return builder.build();
    }
}
