package io.wakeline.cdc.jdbc.internal.replica;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A database as a {@link TableSink}. It delegates to an {@link Applier}, which is created each time the sink is opened.
 */
public final class Replica implements TableSink.Relational, TableSink.Scannable, CommitTiming {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcSink.class);

    private final Target target;

    /** The source's schemas that it has warned of. */
    private final Set<String> unmapped = new HashSet<>();

    private volatile @Nullable Applier applier;

    public Replica(Target target) {
        this.target = target;
    }

    @Override
    public Checkpoint open(SinkContext context) {
        Applier opened = new Applier(target, context);
        applier = opened;
        return opened.call("reading the checkpoint", opened::open);
    }

    @Override
    public Map<TableName, Bounds> hiddenCopies() {
        return applier().stages().inUse();
    }

    @Override
    public void prepare(TableCopy table) {
        applier().run(table, () -> applier().writerOf(table));
    }

    @Override
    public void apply(TableBatch batch) {
        applyAll(List.of(batch));
    }

    @Override
    public void applyAll(List<TableBatch> batches) {
        applier().write(batches);
    }

    @Override
    public void expect(TableCopy table) {
        applier().expect(table);
    }

    @Override
    public void clear(TableCopy table) {
        applier().run(table, () -> applier().writerOf(table).clear());
    }

    @Override
    public void redefine(TableCopy table, Row backfill) {
        applier().run(table, () -> applier().redefine(table, backfill));
    }

    @Override
    public void startLoad(TableCopy table) {
        String schema = table.name().schema();
        if (!target.schemas().isEmpty()
                && !target.schemas().containsKey(schema)
                && target.nameOf(table.name()).equals(table.name())
                && unmapped.add(schema)) {
            LOG.warn(
                    "Schema {} keeps its name in {}, since the sink's 'schemas' maps only {}",
                    schema,
                    target,
                    target.schemas().keySet());
        }
        applier().run(table, () -> applier().define(table, TableKeeper.Purpose.LOAD, Row.empty(table.schema())));
    }

    @Override
    public void claim(TableCopy table, Bounds tags) {
        applier().run(table, () -> {
            applier().writerOf(table);
            applier().keeper().shared().claim(table.schema(), tags);
        });
    }

    @Override
    public void disclaim(TableCopy table, Bounds tags) {
        applier().run(table, () -> applier().keeper().shared().disclaim(table.name(), tags));
    }

    @Override
    public boolean canSelect(TableCopy table, Bounds partition) {
        return applier()
                .call(
                        "looking at " + table.cause(),
                        () -> applier()
                                .keeper()
                                .claims()
                                .rowsOf(table.name(), partition)
                                .isPresent());
    }

    @Override
    public void delete(TableCopy table, RowSelection rows) {
        applier().run(table, () -> applier().delete(table, rows));
    }

    @Override
    public void update(TableCopy table, RowSelection rows, Row cells) {
        applier().run(table, () -> applier().writerOf(table).cascade(table.cause(), rows, cells));
    }

    /** A load in a single transaction needs no stage, since the target's transaction hides it. */
    @Override
    public boolean createHidden(TableCopy hidden, Bounds rows, TableNotice.Span span) {
        if (span == TableNotice.Span.CHUNKS) {
            applier().run(hidden, () -> applier().createStage(hidden, rows));
        }
        return applier().stages().boundsOf(hidden.name()).isPresent();
    }

    @Override
    public void show(TableCopy hidden, Bounds rows) {
        applier().run(hidden, () -> applier().showStage(hidden, rows));
    }

    @Override
    public void discardHidden(TableName table) {
        applier().run("giving up the load of " + table, () -> applier().discardStage(table));
    }

    @Override
    public void release(TableName table) {
        applier().run("recording that " + table + " is stale", () -> applier().release(table));
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        applier().commit(checkpoint);
    }

    @Override
    public void abort() {
        applier().run("rolling back", applier()::rollback);
    }

    @Override
    public void close() {
        try (Applier open = applier) {
            applier = null;
        }
    }

    @Override
    public void cancel() {
        Optional.ofNullable(applier).ifPresent(Applier::cancel);
    }

    @Override
    public List<String> check() {
        return TargetCheck.ofConnection(target);
    }

    @Override
    public List<String> check(SinkContext context, List<PlannedTable> tables) {
        // Only a warning, since a matching schema or table may be created later.
        for (String mapping : target.unusedMappings(
                tables.stream().map(table -> table.schema().table()).toList())) {
            LOG.warn(
                    "Instance {} reads no table that its sink's mapping '{}' applies to. Check its spelling",
                    context.instance(),
                    mapping);
        }
        return TargetCheck.ofTables(target, context, tables);
    }

    @Override
    public CopyReader reader(SinkContext context) {
        return new ReplicaReader(target, context.key());
    }

    @Override
    public Need commitNeed() {
        return applier().needsCommit() ? Need.AFTER_TRANSACTION : Need.NONE;
    }

    /**
     * Renaming an enum label for a load commits at once, so earlier changes, which may use the old label, are committed
     * first.
     */
    @Override
    public boolean commitsBefore(TableNotice notice) {
        boolean mayRenameLabels = notice.kind() == TableNotice.Kind.LOADING
                && notice.schema().columns().stream()
                        .anyMatch(column -> !column.declaration()
                                .parts(Declaration.Part.Kind.ENUM)
                                .isEmpty());
        return mayRenameLabels
                || (notice.kind() != TableNotice.Kind.CASCADE && applier().blocksDdlOn(notice.table()));
    }

    private Applier applier() {
        return requireNonNull(applier, "The sink is not open");
    }
}
