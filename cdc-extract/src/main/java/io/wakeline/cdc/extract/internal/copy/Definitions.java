package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.ColumnUnion;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.TableSink;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tracks the columns of a sink's tables. A relational sink records them itself, and the engine does so for any other. */
interface Definitions {
    static Definitions of(TableSink sink, Checkpoint opened, String instance) {
        return sink instanceof TableSink.Relational database
                ? new OfDatabase(database)
                : new OfEngine(new Abilities(sink), new RecordedCopies(opened), instance);
    }

    static WakelineException otherColumns(TableName table, String instance) {
        return new WakelineException("The columns of " + table
                + " are not those that the target was written with, as after a reset or a change of its map. To have it loaded again, run: "
                + Remedies.reloadFor(instance, List.of(table)));
    }

    Map<TableName, Bounds> hiddenCopies() throws IOException;

    /** Whether the rows would still be correct after {@link #alter}. */
    boolean canAlter(TableCopy table, Row backfill);

    void alter(TableCopy table, Row backfill) throws IOException;

    /** Called before the sink is prepared for changes in this schema. */
    default void use(TableCopy table) throws IOException {}

    /** Called before a copy is reloaded. Throws if the sink cannot keep the table. */
    default void requireFit(TableSchema table) {}

    /** Records that this copy is being reloaded with these rows. */
    default void created(TableCopy table, Bounds rows) {}

    default void removedHidden(TableName table) {}

    /**
     * Whether the target may keep the effects of calls that are repeated after a crash. If so, calls from before a load
     * must not be repeated on the table that the load created, and a hidden copy must outlive the calls that fill it.
     */
    default boolean mayRepeatCalls(TableName table) {
        return false;
    }

    default void release(TableName table) throws IOException {}

    /** Returns the checkpoint that the sink must store, with any recorded definitions added. */
    default Checkpoint addTo(Checkpoint checkpoint) {
        return checkpoint;
    }

    record OfDatabase(TableSink.Relational sink) implements Definitions {
        @Override
        public Map<TableName, Bounds> hiddenCopies() throws IOException {
            return sink.hiddenCopies();
        }

        @Override
        public boolean canAlter(TableCopy table, Row backfill) {
            return true;
        }

        @Override
        public void alter(TableCopy table, Row backfill) throws IOException {
            sink.redefine(table, backfill);
        }

        @Override
        public void release(TableName table) throws IOException {
            sink.release(table);
        }
    }

    record OfEngine(Abilities abilities, RecordedCopies copies, String instance) implements Definitions {
        @Override
        public Map<TableName, Bounds> hiddenCopies() {
            return copies.hiddenCopies();
        }

        @Override
        public boolean canAlter(TableCopy table, Row backfill) {
            return changeOf(table, backfill).stream().allMatch(abilities::canFollow);
        }

        @Override
        public void alter(TableCopy table, Row backfill) throws IOException {
            SchemaChange change =
                    changeOf(table, backfill).filter(Abilities::changesRows).orElse(null);
            if (change != null
                    && !table.schema().placement().isPlain()
                    && (change.before().placement().isPlain() || !Abilities.keepsKeyColumns(change))) {
                abilities.sink().startLoad(table);
            } else if (change != null && abilities.canFollow(change)) {
                ((TableSink.Altering) abilities.sink()).alter(table, change);
            } else if (change != null && !hasOlderRows(table.schema())) {
                throw otherColumns(table.name(), instance);
            }
            if (!table.schema().placement().isPlain()
                    && table.cause() instanceof TableNotice notice
                    && notice.kind() == TableNotice.Kind.LOADING) {
                abilities.sink().prepare(table);
            }
            copies.alter(table);
        }

        @Override
        public void use(TableCopy table) throws IOException {
            requireFit(table.schema());
            Row none = Row.empty(table.schema());
            if (hasOlderRows(table.schema())) {
                alter(table, none);
            } else if (changeOf(table, none).filter(Abilities::changesRows).isPresent()) {
                throw otherColumns(table.name(), instance);
            } else {
                copies.alter(table);
            }
        }

        @Override
        public void requireFit(TableSchema table) {
            if (table.placement().isPlain()) {
                copies.visibleSchemaOf(table.table())
                        .ifPresent(earlier -> ColumnUnion.requireReplaceable(earlier, table));
            }
            abilities.refusal(table, instance).ifPresent(reason -> {
                throw new TableRefusedException(reason);
            });
        }

        @Override
        public void created(TableCopy table, Bounds rows) {
            copies.create(table, rows);
        }

        @Override
        public boolean mayRepeatCalls(TableName table) {
            return !(abilities.sink() instanceof TableSink.Transactional) && copies.has(table);
        }

        @Override
        public void removedHidden(TableName table) {
            copies.removeHidden(table);
        }

        @Override
        public Checkpoint addTo(Checkpoint checkpoint) {
            return copies.addTo(checkpoint);
        }

        private Optional<SchemaChange> changeOf(TableCopy table, Row backfill) {
            return copies.schemaOf(table).map(before -> new SchemaChange(before, backfill));
        }

        /** No load replaces all rows of such a table, so some may have to keep the columns that they were written with. */
        private static boolean hasOlderRows(TableSchema table) {
            return table.eventsOnly() || !table.placement().isPlain();
        }
    }
}
