package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ColumnUnion;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which source table of which instance may write a target table, and whose rows a load may replace. */
final class TableClaims {
    private final Target target;
    private final Session session;
    private final Ledger ledger;
    private final SharedTables shared;
    private final SinkContext context;
    private final Set<TableName> displaced = new HashSet<>();
    private @Nullable List<String> fingerprint;

    TableClaims(Target target, Session session, Ledger ledger, SharedTables shared, SinkContext context) {
        this.target = target;
        this.session = session;
        this.ledger = ledger;
        this.shared = shared;
        this.context = context;
    }

    /**
     * Returns the ledger entry to continue from, if any. Throws if this source table may not write the target table.
     */
    Optional<Ledger.Entry> claim(PlannedTable planned, Optional<Ledger.Entry> known) throws SQLException {
        if (planned.schema().eventsOnly()
                && planned.schema().keyless()
                && known.map(Ledger.Entry::schema).equals(Optional.of(planned.schema()))) {
            // Such a table is append-only, so instances can share it, as with a dead-letter table.
            return known;
        }
        TableName source = planned.schema().table();
        TableName name = target.nameOf(source);
        if (fingerprint == null) {
            fingerprint = session.dialect.fingerprint(session.connection());
        }
        if (context.source().captures(fingerprint, name)) {
            throw new TableRefusedException("The target is the source's own database, and table " + name
                    + " is captured there, so what is written to it would come back in a loop. Check the sink's URL"
                    + (name.equals(source)
                            ? ""
                            : ", or leave that table out of capture with " + Remedies.exclude(List.of(name))));
        }
        Placement held = known.map(entry -> entry.schema().placement()).orElse(Placement.of(source));
        if (held.isTagged() && planned.schema().placement().isTagged()) {
            return known;
        } else if (held.isTagged()) {
            shared.requireNoOtherWriter(name, source);
        }
        if (held.keepsRows()
                && planned.schema().placement().isPlain()
                && describe(name).isPresent()) {
            ColumnUnion.requireReplaceable(known.orElseThrow().schema(), planned.schema());
        }
        if (known.isEmpty()
                || (ledger.isOurs(known.get()) && known.get().schema().table().equals(source))) {
            return known;
        }
        TableSchema written = known.get().schema();
        if (ledger.isOurs(known.get())
                && (known.get().stale() || context.source().isStale(written.table()))
                && (planned.withLoad() || haveSameEvents(written, planned.schema()))) {
            displaced.add(written.table());
            return Optional.of(known.get().with(renamed(written, source)).asLive());
        }
        if (!ledger.isOurs(known.get()) && planned.withLoad() && target.replaceExisting()) {
            return known.map(
                    entry -> new Ledger.Entry(entry.consumer(), entry.schema(), false, entry.created(), entry.stage()));
        }
        context.requireNoLostKey(List.of(known.get().consumer()));
        throw new TableRefusedException("Table " + name + " of the target already holds "
                + known.get().schema().table() + " of " + known.get().consumer() + ", so " + source
                + " cannot be written there too. Map one of them to another name, or drop that table from the target if its source is gone"
                + (ledger.isOurs(known.get()) ? "" : ", or set replaceExistingRows if that instance is gone"));
    }

    /** Returns the table's ledger entry. Another writer's entry is ignored if the table no longer exists. */
    Optional<Ledger.Entry> claimOn(TableName name, TableName source) throws SQLException {
        Optional<Ledger.Entry> entry = ledger.find(name);
        boolean anothers = entry.filter(known ->
                        !ledger.isOurs(known) || !known.schema().table().equals(source))
                .isPresent();
        return anothers && describe(name).isEmpty() ? Optional.empty() : entry;
    }

    void requireReplaceable(PlannedTable planned, Ledger.@Nullable Entry known, TargetTable table) throws SQLException {
        if (planned.withLoad()
                && (known == null ? !planned.schema().placement().isTagged() : !known.owned())
                && !target.replaceExisting()
                && session.hasRows(table)) {
            throw new TableRefusedException(
                    "Table " + target.nameOf(planned.schema().table())
                            + " of the target has rows that this instance did not put there, and a load of "
                            + planned.schema().table()
                            + " would replace them. Map the table to another name. If those rows may go, empty it or set replaceExistingRows");
        }
    }

    /**
     * Lets another source table take over the target of a stale one, which may have been dropped or renamed. If the
     * stale table is reloaded after such a takeover, it is refused like any second writer.
     */
    void release(TableName source) throws SQLException {
        TableName name = target.nameOf(source);
        Optional<Ledger.Entry> own = ledger.find(name)
                .filter(known -> ledger.isOurs(known) && known.schema().table().equals(source));
        if (own.isPresent()) {
            ledger.save(name, own.get().asStale());
        }
    }

    /**
     * The log announces a renamed table of events under its new name before the last events of the old name. So if the
     * names differ only in letter case, the old table is released, but keeps the target table until the first event of
     * the new name.
     */
    boolean awaitsFirstEvent(TableSchema announced) throws SQLException {
        Optional<TableName> holder = announced.eventsOnly()
                ? ledger.find(target.nameOf(announced.table()))
                        .filter(known -> ledger.isOurs(known) && haveSameEvents(known.schema(), announced))
                        .map(known -> known.schema().table())
                        .filter(old -> !old.equals(announced.table())
                                && old.name().equalsIgnoreCase(announced.table().name())
                                && old.schema()
                                        .equalsIgnoreCase(announced.table().schema()))
                : Optional.empty();
        if (holder.isPresent()) {
            release(holder.get());
        }
        return holder.isPresent();
    }

    /**
     * Whether another table has taken over this one's target since the last call. If so, its writer must not be used.
     */
    boolean wasDisplaced(TableName source) {
        return !displaced.isEmpty() && displaced.remove(source);
    }

    /**
     * Returns the target rows to delete before a partition is loaded again. Returns empty if this instance may not delete the table's
     * rows, or if the target cannot select rows by the partition's bounds.
     */
    Optional<PartitionRows> rowsOf(TableName source, Bounds partition) throws SQLException {
        TableName name = target.nameOf(source);
        boolean ours = ledger.find(name)
                .filter(known -> known.schema().placement().isTagged()
                        || (ledger.isOurs(known)
                                && known.schema().table().equals(source)
                                && (known.owned() || target.replaceExisting())))
                .isPresent();
        return ours
                ? describe(name).flatMap(table -> PartitionRows.of(partition, table, session.dialect))
                : Optional.empty();
    }

    private static boolean haveSameEvents(TableSchema one, TableSchema other) {
        return one.eventsOnly() && other.eventsOnly() && TableKeeper.idsOf(one).equals(TableKeeper.idsOf(other));
    }

    /** Renames a schema, keeping everything that determines how the target table was created. */
    private static TableSchema renamed(TableSchema schema, TableName name) {
        TableSchema.Builder builder = TableSchema.builder(name)
                .placed(name, schema.placement().isPlain() ? Placement.of(name) : schema.placement())
                .columns(schema.columns())
                .key(schema.key())
                .identity(schema.identity(), schema.beforeImageRemedy())
                .cascades(schema.cascades());
        if (schema.deferrableKey()) {
            builder.deferrableKey();
        }
        if (schema.wholeRows()) {
            builder.wholeRows();
        }
        return builder.build();
    }

    private Optional<TargetTable> describe(TableName name) throws SQLException {
        return session.dialect.describe(session.connection(), name);
    }
}
