package io.wakeline.cdc.extract.internal.undo;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.UndoTable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table that the transaction changed. It converts logged rows to the columns that the table has now. */
final class UndoneTable {
    private final LoggedTable logged;
    private final boolean reloaded;
    private final TableSchema schema;
    private final TableSchema fixed;
    private @Nullable TableSchema earlier;

    /** For each present column, its place in the earlier schema, or -1 if it was added since. */
    private int[] places = {};

    UndoneTable(LoggedTable logged, boolean reloaded) {
        this.logged = logged;
        this.reloaded = reloaded;
        List<Column> sent =
                logged.schema().columns().stream().filter(Column::sent).toList();
        List<String> key = logged.schema().key();
        schema = TableSchema.builder(logged.name())
                .columns(sent)
                .key(key.stream().allMatch(name -> logged.schema().column(name).sent()) ? key : List.of())
                .build();
        fixed = TableSchema.builder(logged.name())
                .columns(UndoTable.fixedColumns(schema).stream()
                        .map(schema::column)
                        .toList())
                .build();
    }

    TableSchema schema() {
        return schema;
    }

    /** Says why the rows that were logged under a schema cannot be restored, if they cannot. */
    Optional<String> problemWith(TableSchema then) {
        if (then.equals(earlier)) {
            return Optional.empty();
        }
        Optional<Column> masked = Stream.concat(then.columns().stream(), schema.columns().stream())
                .filter(column -> column.type().isMasked())
                .findFirst();
        if (logged.state() instanceof TableState.Dropped) {
            return Optional.of("table " + logged.name() + " has been dropped or renamed since");
        } else if (masked.isPresent()) {
            return Optional.of("column " + masked.get().name() + " of " + logged.name()
                    + " is masked, so the log lacks its values");
        } else if (!logged.withheld().isEmpty()) {
            return Optional.of(
                    "the registration of " + logged.name() + " leaves out columns, so the log lacks their values");
        } else if (reloaded) {
            return Optional.of("table " + logged.name()
                    + " has been marked stale or loaded again since, so its old rows may no longer fit it");
        }
        // With no reload, each column was only renamed, widened, dropped, or added with a constant.
        places = schema.columns().stream()
                .mapToInt(column -> Iterables.indexOf(then.columns(), old -> old.id() == column.id()))
                .toArray();
        earlier = then;
        return Optional.empty();
    }

    /** Converts a row of the last schema that had no problem. A column that was added since gets the value that it gave old rows. */
    Row current(Row row) {
        RowBuilder converted = new RowBuilder(schema);
        for (int index = 0; index < places.length; index++) {
            Column column = schema.columns().get(index);
            Cell cell = places[index] < 0 ? logged.schema().backfill().cell(column.name()) : row.cell(places[index]);
            converted.add(!cell.hasValue() ? null : cell.kind() == column.type().kind() ? cell : cell.value());
        }
        return converted.build();
    }

    /** The cells that an old and a new row must share for an update to restore the old one. */
    Row fixedPart(Row row) {
        RowBuilder part = new RowBuilder(fixed);
        fixed.columns().forEach(column -> part.addCell(row.cell(column.name())));
        return part.build();
    }
}
