package io.wakeline.cdc.iceberg.internal.lake;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogErrors;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogTable;
import io.wakeline.cdc.iceberg.internal.catalog.Identifiers;
import io.wakeline.cdc.iceberg.internal.catalog.Writer;
import io.wakeline.cdc.iceberg.internal.rows.ParquetRows;
import io.wakeline.cdc.iceberg.internal.rows.RowFile;
import io.wakeline.cdc.iceberg.internal.schema.Schemas;
import io.wakeline.cdc.iceberg.internal.schema.Specs;
import io.wakeline.cdc.iceberg.internal.schema.Values;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.io.Closeable;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads the lake as any other program sees it, for checks and comparisons. It changes nothing. */
public final class LakeReader implements CopyReader {
    private final LakeSettings settings;
    private final SinkContext context;

    /** Null if the catalog does not exist yet. */
    private final @Nullable Catalog catalog;

    public LakeReader(LakeSettings settings, SinkContext context) {
        this.settings = settings;
        this.context = context;
        this.catalog = settings.catalog().openExisting().orElse(null);
    }

    /** Says what would keep these tables from being delivered. */
    public List<String> check(List<PlannedTable> planned) throws IOException {
        Map<TableName, TableState> states = Maps.uniqueIndex(content().tables(), TableState::name);
        Set<String> problems = new LinkedHashSet<>();
        for (PlannedTable each : planned) {
            TableName name = each.schema().table();
            CatalogTable table = catalog == null ? null : tableOf(catalog, name);
            boolean exists = table != null && table.load();
            if (!exists || requireNonNull(table).metadata().spec().isUnpartitioned()) {
                settings.partitioningOf(name)
                        .flatMap(wanted -> Specs.problem(wanted, each.schema()))
                        .ifPresent(problems::add);
            }
            TableState state = states.get(name);
            Optional<String> refusal = exists ? Drift.refusal(requireNonNull(table), name, context) : Optional.empty();
            refusal.ifPresent(problems::add);
            // A running instance may have committed since its state was read.
            if (refusal.isEmpty() && table != null && state != null && state.pending == null && state.hidden == null) {
                Drift.find(table, state)
                        .filter(finding -> CatalogErrors.translating(() -> isUnchanged(state)))
                        .ifPresent(finding -> problems.add(Drift.message(name, finding, context.instance())));
            }
        }
        settings.partitions().keySet().stream()
                .filter(pattern -> pattern.exactName().isPresent()
                        && planned.stream()
                                .noneMatch(each -> pattern.matches(each.schema().table())))
                .forEach(pattern -> problems.add(
                        "The Iceberg sink has partitions for " + pattern + ", and the instance has no such table"));
        return List.copyOf(problems);
    }

    /** While a commit is pending, some tables lack it, so this is the one before. */
    @Override
    public Checkpoint checkpoint() {
        return CatalogErrors.translating(
                () -> content().published().map(Checkpoint::at).orElse(Checkpoint.START));
    }

    @Override
    public boolean has(TableName name) {
        return catalog != null && CatalogErrors.translating(tableOf(catalog, name)::load);
    }

    @Override
    public CopyReader.Table open(TableName name, List<Column> columns) {
        CatalogTable table = catalog == null ? null : tableOf(catalog, name);
        if (table == null || !CatalogErrors.translating(table::load)) {
            throw new TableRefusedException("the target has no such table");
        }
        Types.StructType schema = table.metadata().schema().asStruct();
        Schemas.missingIn(
                        table.metadata().schema(),
                        TableSchema.builder(name).columns(columns).build())
                .ifPresent(column -> {
                    throw new TableRefusedException(
                            "the target lacks its column " + column.name() + ", or has it with another type");
                });
        List<Types.NestedField> fields = columns.stream()
                .filter(Column::sent)
                .map(column -> schema.field(column.name()))
                .toList();
        int[] places = columns.stream()
                .mapToInt(column -> column.sent() ? fields.indexOf(schema.field(column.name())) : -1)
                .toArray();
        return new CopyReader.Table() {
            @Override
            public void scan(Consumer<List<String>> rows) {
                CatalogErrors.run(() -> readAll(
                        table,
                        fields,
                        (position, values) -> rows.accept(IntStream.range(0, places.length)
                                .mapToObj(index -> Values.textOf(
                                        places[index] < 0 ? null : values[places[index]],
                                        columns.get(index).type()))
                                .toList())));
            }

            @Override
            public String textOf(int column, Cell cell) {
                try {
                    return Values.textOf(
                            places[column] < 0
                                    ? null
                                    : Values.of(cell, fields.get(places[column]).type()),
                            columns.get(column).type());
                } catch (ValueRefusedException unfit) {
                    return "unfit " + cell.asText();
                }
            }
        };
    }

    @Override
    public void close() throws IOException {
        if (catalog instanceof Closeable connection) {
            connection.close();
        }
    }

    private static void readAll(CatalogTable table, List<Types.NestedField> fields, ParquetRows.Visitor visitor)
            throws IOException {
        for (FileScanTask task : table.load() ? table.files() : List.<FileScanTask>of()) {
            RowFile file = RowFile.of(table, task);
            if (!file.isReadable()) {
                throw new TableRefusedException(
                        "another program has given it equality deletes, or files that are not Parquet");
            }
            ParquetRows.readLive(file, fields, Expressions.alwaysTrue(), visitor);
        }
    }

    private boolean isUnchanged(TableState earlier) throws IOException {
        return content().tables().stream()
                .anyMatch(now ->
                        now.name().equals(earlier.name()) && now.pending == null && now.commit.equals(earlier.commit));
    }

    private ControlTable.Content content() throws IOException {
        return catalog == null ? ControlTable.Content.EMPTY : ControlTable.peek(catalog, context);
    }

    private CatalogTable tableOf(Catalog open, TableName name) {
        return new CatalogTable(open, Identifiers.of(name), name.toString(), Writer.readOnly(context));
    }
}
