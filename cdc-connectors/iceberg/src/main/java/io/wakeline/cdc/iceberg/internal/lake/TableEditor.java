package io.wakeline.cdc.iceberg.internal.lake;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.iceberg.internal.rows.BatchApplier;
import io.wakeline.cdc.iceberg.internal.rows.Migration;
import io.wakeline.cdc.iceberg.internal.rows.RowFile;
import io.wakeline.cdc.iceberg.internal.rows.SelectedRows;
import io.wakeline.cdc.iceberg.internal.rows.TableRows;
import io.wakeline.cdc.iceberg.internal.schema.Layout;
import io.wakeline.cdc.iceberg.internal.schema.Partitioning;
import io.wakeline.cdc.iceberg.internal.schema.RowMapping;
import io.wakeline.cdc.iceberg.internal.schema.Schemas;
import io.wakeline.cdc.iceberg.internal.schema.Specs;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Carries out the engine's calls about one table, on its visible or its hidden rows. Nothing reaches a reader before the next commit. */
public final class TableEditor {
    /** A mapping, and what it was made for. */
    private record Binding(TableRows rows, Layout layout, TableSchema source, RowMapping mapping) {}

    private final Opening opening;
    private final LakeTable table;

    private @Nullable Binding binding;

    TableEditor(Opening opening, LakeTable table) {
        this.opening = opening;
        this.table = table;
    }

    LakeTable table() {
        return table;
    }

    /** Creates the table if need be, and checks that it can take rows of this schema. */
    public void prepare(TableCopy call) throws IOException {
        bind(call);
    }

    public void apply(TableBatch batch) throws IOException {
        Binding bound = bind(batch.table());
        Change first = batch.changes().get(0);
        WakelineException refusal;
        try {
            new BatchApplier(bound.rows(), bound.mapping()).apply(batch);
            return;
        } catch (RowMapping.Misfit misfit) {
            refusal = misfit.at(first);
        } catch (BatchApplier.MissingRow missing) {
            refusal = new ChangeRefusedException(
                    first, driftMessage("its Iceberg table lacks the row of the " + first), null);
        }
        throw batch.hasOneCause() ? refusal : new BatchRefusedException(first.position(), refusal);
    }

    public void clear(TableCopy call) throws IOException {
        bind(call).rows().clear();
    }

    /** Empties a copy, and gives it the columns of a load. */
    public void startLoad(TableCopy call) throws IOException {
        Layout layout = layoutForLoad(call);
        if (!call.hidden()) {
            table.acceptDrift();
        }
        TableRows rows = rowsOf(call);
        rows.clear();
        rows.useLayout(layout);
    }

    public void alter(TableCopy call, SchemaChange change) throws IOException {
        if (call.hidden() && !table.state().hiddenIsWhole) {
            // The hidden rows share the visible ones' layout, and are altered with them.
            return;
        }
        Layout old = rowsOf(call).layout();
        requireColumns(call, old, change.before());
        TableSchema source = change.after();
        Schema bare = schemasFrom(old).altered(change, Map.of());
        Map<String, Object> defaults = new HashMap<>();
        RowBuilder fill = new RowBuilder(source);
        boolean hasDefaults = metadata().formatVersion() >= 3;
        for (Cell cell : change.backfill()) {
            Object value = change.earlier(cell.column()).isEmpty()
                            && cell.column().sent()
                    ? RowMapping.valueOf(
                            cell, bare.asStruct().fieldType(cell.column().name()))
                    : null;
            if (value != null && hasDefaults && Schemas.canBeDefault(value)) {
                defaults.put(cell.column().name(), value);
                fill.addAbsent();
            } else if (value != null) {
                fill.addCell(cell);
            } else {
                fill.addAbsent();
            }
        }
        Layout next = Specs.carriedOver(metadata(), schemasFrom(old).altered(change, defaults), old);
        Map<String, Optional<String>> oldNames = source.columns().stream()
                .collect(Collectors.toMap(
                        Column::name, column -> change.earlier(column).map(Column::name)));
        migrate(call, next, name -> oldNames.getOrDefault(name, Optional.of(name)), fill.build());
    }

    public boolean exists() throws IOException {
        table.catchUp();
        return table.inCatalog().exists();
    }

    public void delete(TableCopy call, RowSelection selection) throws IOException {
        new SelectedRows(bind(call).rows(), selection).delete();
    }

    public void update(TableCopy call, RowSelection selection, Row cells) throws IOException {
        Binding bound = bind(call);
        new SelectedRows(bound.rows(), selection).update(new RowMapping(cells.schema(), bound.layout()), cells);
    }

    public void createHidden(TableCopy call, Bounds rows) throws IOException {
        table.createHidden(
                rows.isAll() ? layoutForLoad(call) : bind(visibleOf(call)).layout(), rows);
    }

    public void show(TableCopy call, Bounds rows) throws IOException {
        TableRows hidden = rowsOf(call);
        table.requireFilesOfLoad(
                hidden.finishedFiles().stream().map(RowFile::location).toList());
        if (rows.isAll() && !hidden.layout().fits(metadata())) {
            throw new WakelineException(driftMessage("another program has changed its partition spec during its load"));
        } else if (rows.isAll()) {
            table.acceptDrift();
            table.visible().clear();
            table.visible().useLayout(hidden.layout());
        } else {
            delete(visibleOf(call), new RowSelection(rows, List.of()));
        }
        table.visible().takeOver(hidden);
        table.discardHidden();
    }

    public void discardHidden() throws IOException {
        table.catchUp();
        table.discardHidden();
    }

    /** Makes sure that the copy has a field for each column, and returns the mapping to those. */
    private Binding bind(TableCopy call) throws IOException {
        TableRows rows = rowsOf(call);
        TableSchema source = call.schema();
        Binding known = binding;
        if (known != null
                && known.rows().equals(rows)
                && known.layout().equals(rows.layout())
                && known.source().equals(source)) {
            return known;
        }
        Layout old = rows.layout();
        if (!rows.isEmpty()) {
            requireColumns(call, old, source);
        }
        Schema schema = schemasFrom(old).united(source);
        Layout next = rows.hasUnpublishedFiles() || table.hidden() != null
                ? Specs.carriedOver(metadata(), schema, old)
                : layoutOf(metadata(), schema, old, source);
        migrate(call, next, Optional::of, Row.empty(source));
        Binding bound = new Binding(rows, rows.layout(), source, new RowMapping(source, rows.layout()));
        binding = bound;
        return bound;
    }

    /** Hidden rows that are to join the visible ones keep the same layout as those. */
    private void migrate(TableCopy call, Layout next, Function<String, Optional<String>> oldName, Row fill)
            throws IOException {
        TableRows hidden = table.hidden();
        for (TableRows rows : hidden != null && !table.state().hiddenIsWhole
                ? List.of(rowsOf(visibleOf(call)), hidden)
                : List.of(rowsOf(call))) {
            new Migration(rows, next, oldName).run(fill);
        }
    }

    private TableRows rowsOf(TableCopy call) throws IOException {
        table.state().eventsOnly = call.schema().eventsOnly();
        Optional<String> drift = table.catchUp();
        if (drift.isPresent() && !call.hidden()) {
            if (!repairsRows(call)) {
                throw new WakelineException(driftMessage(drift.get()));
            }
            table.acceptDrift();
        }
        createIfMissing(call.schema());
        TableRows rows = call.hidden() ? table.hidden() : table.visible();
        return requireNonNull(rows, "The table has no hidden copy");
    }

    /** No one load replaces all rows of a merged table or a history. Their drift ends with the first load once all their source tables are due for one. */
    private boolean repairsRows(TableCopy call) {
        return !call.schema().placement().isPlain()
                && call.cause() instanceof TableNotice notice
                && notice.kind() == TableNotice.Kind.LOADING
                && opening.context().source().isSuperseded(call.name(), notice.transaction() - 1);
    }

    private Layout layoutForLoad(TableCopy call) throws IOException {
        table.catchUp();
        createIfMissing(call.schema());
        Layout old = Layout.of(metadata());
        return layoutOf(metadata(), schemasFrom(old).replaced(call.schema()), old, call.schema());
    }

    private void createIfMissing(TableSchema source) {
        if (!table.inCatalog().exists()) {
            Schema schema = new Schemas(new Schema(), 0).replaced(source);
            TableMetadata blank =
                    TableMetadata.newTableMetadata(schema, PartitionSpec.unpartitioned(), "draft", Map.of());
            table.inCatalog()
                    .create(
                            layoutOf(blank, blank.schema(), Layout.of(blank), source),
                            opening.settings().tableProperties());
        }
    }

    /** The user's partition spec, if there is one. A table that has partitions keeps them if the spec no longer fits, as after a rename. */
    private Layout layoutOf(TableMetadata metadata, Schema schema, Layout old, TableSchema source) {
        Partitioning wanted = opening.settings().partitioningOf(source.table()).orElse(null);
        Optional<String> problem = wanted == null ? Optional.empty() : Specs.problem(wanted, source);
        if (problem.isPresent() && metadata.specs().stream().allMatch(PartitionSpec::isUnpartitioned)) {
            throw new TableRefusedException(problem.get());
        }
        return wanted == null || problem.isPresent()
                ? Specs.carriedOver(metadata, schema, old)
                : Specs.partitioned(metadata, schema, wanted, source);
    }

    /** A missing field would otherwise be added again, with NULL in all rows. */
    private void requireColumns(TableCopy call, Layout layout, TableSchema source) {
        if (source.eventsOnly() || repairsRows(call)) {
            return;
        }
        Schemas.missingIn(layout.schema(), source).ifPresent(column -> {
            throw new WakelineException(driftMessage("another program has dropped, renamed or retyped column "
                    + column.name() + " of its Iceberg table"));
        });
    }

    private Schemas schemasFrom(Layout old) {
        TableState state = table.state();
        state.lastFieldId = Math.max(state.lastFieldId, old.schema().highestFieldId());
        return new Schemas(old.schema(), Math.max(state.lastFieldId, metadata().lastColumnId()));
    }

    private TableMetadata metadata() {
        return table.inCatalog().metadata();
    }

    private String driftMessage(String finding) {
        return Drift.message(table.state().name(), finding, opening.context().instance());
    }

    private static TableCopy visibleOf(TableCopy call) {
        return new TableCopy(call.cause(), false);
    }
}
