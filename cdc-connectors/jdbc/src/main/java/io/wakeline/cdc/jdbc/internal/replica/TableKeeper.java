package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.ColumnUnion;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes a target table match its source's schema: creates it, uses or alters an existing one, or refuses one that cannot match. */
final class TableKeeper {
    /** What a table is prepared for. */
    enum Purpose {
        /** Applying changes, with the table's existing columns. */
        ROWS,
        NEW_SCHEMA,
        /** A load of all rows, which may have any columns. */
        LOAD
    }

    private final Target target;
    private final Session session;
    private final Ledger ledger;
    private final SinkContext context;
    private final SharedTables shared;
    private final TableClaims claims;

    TableKeeper(Target target, Session session, Ledger ledger, SinkContext context) {
        this.target = target;
        this.session = session;
        this.ledger = ledger;
        this.context = context;
        this.shared = new SharedTables(target, session, ledger, context);
        this.claims = new TableClaims(target, session, ledger, shared, context);
    }

    SharedTables shared() {
        return shared;
    }

    TableClaims claims() {
        return claims;
    }

    /** Prepares a table for writing. {@code ddl} supplies the DDL session, and is called only if DDL is needed. */
    TableWriter prepare(LogEntry entry, Purpose purpose, Row backfill, TableName name, Supplier<Session> ddl)
            throws SQLException {
        TableSchema own = entry.schema();
        if (own.placement().isPlain()) {
            return prepare(entry, own, purpose, backfill, name, ddl);
        }
        boolean isStage = !name.equals(target.nameOf(own.table()));
        if (!isStage && own.placement().isTagged()) {
            shared.lock(name, own);
        }
        boolean loads = entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.LOADING;
        Ledger.Entry known = claims.claim(new PlannedTable(own, loads), claims.claimOn(name, own.table()))
                .orElse(null);
        TargetTable table = describe(name).orElse(null);
        if (table == null
                && (known == null || (loads && context.source().isSuperseded(own.table(), entry.transaction() - 1)))) {
            shared.forget(name);
            ledger.delete(name);
            known = null;
        } else if (table != null && !own.placement().isTagged()) {
            claims.requireReplaceable(new PlannedTable(own, loads), known, table);
        }
        TableSchema written = known == null ? null : known.schema();
        SharedTables.Next next = isStage
                ? new SharedTables.Next(new ColumnUnion(written, null, own, List.of()).schema(), true)
                : shared.join(name, written, new PlannedTable(own, loads));
        Purpose step = written != null && !next.keepsRows()
                ? Purpose.LOAD
                : next.schema().equals(written) && !loads ? Purpose.ROWS : Purpose.NEW_SCHEMA;
        return prepare(entry, next.schema(), step, backfill, name, ddl);
    }

    /** Gives the table a schema, which has the entry's columns and may have more. */
    private TableWriter prepare(
            LogEntry entry, TableSchema schema, Purpose purpose, Row backfill, TableName name, Supplier<Session> ddl)
            throws SQLException {
        boolean loading = purpose == Purpose.LOAD;
        PlannedTable planned = new PlannedTable(schema, loading);
        Optional<Ledger.Entry> recorded = claims.claimOn(name, schema.table());
        Ledger.Entry known = claims.claim(planned, recorded).orElse(null);
        TargetTable table = describe(name).orElse(null);
        TableDdl statements = new TableDdl(session.dialect, name, ddl);
        boolean owned = (known != null && known.owned())
                || loading
                || table == null
                || !schema.placement().isPlain();
        boolean created = table == null || (known != null && known.created());

        Optional<String> loss =
                known == null || loading ? Optional.empty() : lossOf(name, known.schema(), schema, table);
        if (loss.isPresent()) {
            throw DriftException.ofTable(loss.get(), entry, "Restore it with its data");
        } else if (table == null) {
            statements.create(schema);
        } else {
            claims.requireReplaceable(planned, known, table);
            if (known != null && created) {
                statements.dropCascadeIndexes(known.schema(), schema);
            }
            if (known != null
                    && !follow(
                            schema, purpose, new TableAlteration(session, statements, known, schema, table), known)) {
                throw new WakelineException("The columns of " + schema.table()
                        + " are not those that the target was written with, as after a reset or a change of its map. To have it loaded again, run: "
                        + Remedies.reloadFor(context.instance(), List.of(schema.table())));
            }
        }
        if (created) {
            statements.indexCascades(table == null || known == null ? null : known.schema(), schema);
        }
        boolean stale =
                known != null && known.stale() && !loading && !(schema.eventsOnly() && purpose == Purpose.NEW_SCHEMA);
        if (known != null
                && schema.placement().isPlain()
                && !known.schema().placement().isPlain()) {
            shared.forget(name);
        }
        if (known == null
                || known.owned() != owned
                || recorded.orElseThrow().stale() != stale
                || !known.schema().equals(schema)) {
            ledger.save(
                    name,
                    new Ledger.Entry(
                            context.key(),
                            schema,
                            owned,
                            created,
                            known == null ? Optional.empty() : known.stage(),
                            stale));
        }
        if (loading && table != null) {
            session.execute("delete from " + table.only() + table.name());
        }
        statements.declarations().admit(planned);
        boolean untouched = purpose == Purpose.ROWS
                && !schema.eventsOnly()
                && known != null
                && known.schema().equals(schema);
        TableWriter writer = new TableWriter(
                session,
                entry.schema(),
                untouched && table != null ? table : describe(name).orElseThrow(),
                owned || target.replaceExisting());
        if (!backfill.isEmpty()) {
            writer.backfill(entry, backfill);
        }
        statements.declarations().apply(known == null ? null : known.schema(), schema);
        if (created) {
            writer.relaxForNulls();
        }
        return writer;
    }

    /**
     * Returns the entry from which to create a stage for this load. Returns empty if the load should fill the table
     * directly: if the table does not exist, is empty and was never loaded, or had to be emptied by the user for a new
     * key.
     */
    Optional<Ledger.Entry> inUse(TableSchema schema, Bounds rows) throws SQLException {
        TableName name = target.nameOf(schema.table());
        PlannedTable planned = new PlannedTable(schema, true);
        Optional<Ledger.Entry> recorded = claims.claimOn(name, schema.table());
        Ledger.Entry known = claims.claim(planned, recorded).orElse(null);
        TargetTable table = describe(name).orElse(null);
        if (table == null) {
            return Optional.empty();
        }
        claims.requireReplaceable(planned, known, table);
        if (known == null) {
            return session.hasRows(table)
                    ? Optional.of(new Ledger.Entry(context.key(), schema, true, false, Optional.empty()))
                    : Optional.empty();
        }
        if (rows.isAll() && !recorded.equals(Optional.of(known.asLive())) && ledger.isOurs(known)) {
            ledger.save(name, known.asLive());
        }
        TableAlteration alteration =
                new TableAlteration(session, new TableDdl(session.dialect, name, () -> session), known, schema, table);
        return !known.created() && alteration.needsNewTable() ? Optional.empty() : Optional.of(known);
    }

    /** Throws what {@link #prepare} would. The caller rolls back. */
    void check(PlannedTable planned, Optional<Ledger.Entry> recorded) throws SQLException {
        TableName name = target.nameOf(planned.schema().table());
        Ledger.Entry known = claims.claim(planned, recorded).orElse(null);
        TargetTable table = describe(name).orElse(null);
        Optional<String> loss =
                known == null ? Optional.empty() : lossOf(name, known.schema(), planned.schema(), table);
        if (loss.isPresent()) {
            throw new TableRefusedException(
                    "The target has drifted from " + planned.schema().table() + ": " + loss.get()
                            + ". To have it loaded again at the next start, run: "
                            + Remedies.reloadFor(
                                    context.instance(), List.of(planned.schema().table())));
        } else if (table == null) {
            new TableDdl(session.dialect, name, () -> session).tryToCreate(planned.schema());
            return;
        }
        claims.requireReplaceable(planned, known, table);

        // Check against the recorded schema, since the instance will apply later schema changes itself.
        TableSchema written = known == null ? planned.schema() : known.schema();
        TableWriter.requireFit(
                written.columns().stream()
                        .filter(column ->
                                known == null || table.column(column.name()).isPresent())
                        .toList(),
                table,
                session);
        if (planned.withLoad() && known == null) {
            requireFilled(written, table);
        }
        for (TargetColumn column : table.columns()) {
            if (!column.generated() && !column.insertOnly()) {
                String any = session.dialect.quote(column.name());
                session.execute("explain insert into " + table.name() + " (" + any + ") select " + any + " from "
                        + table.name());
                session.execute("explain update " + table.name() + " set " + any + " = " + any);
                break;
            }
        }
        session.execute("explain delete from " + table.name());
    }

    /**
     * Reports a table or column that the sink wrote and that is now missing, though the source still has it. Recreating
     * it would not restore its values.
     */
    private Optional<String> lossOf(
            TableName inTarget, TableSchema written, TableSchema now, @Nullable TargetTable table) {
        String name = "its table " + inTarget;
        if (table == null) {
            return Optional.of(name + " is gone");
        }
        String columns = written.columns().stream()
                .filter(old -> old.sent() && table.column(old.name()).isEmpty())
                .filter(old -> now.columns().stream()
                        .anyMatch(column -> column.id() == old.id()
                                && table.column(column.name()).isEmpty()))
                .map(Column::name)
                .collect(Collectors.joining(", "));
        return columns.isEmpty() ? Optional.empty() : Optional.of("column " + columns + " of " + name + " is gone");
    }

    private static void requireFilled(TableSchema schema, TargetTable table) {
        List<TargetColumn> filled = schema.columns().stream()
                .flatMap(column -> table.column(column.name()).stream())
                .toList();
        String unfilled = table.columns().stream()
                .filter(column -> column.required() && !filled.contains(column))
                .map(TargetColumn::name)
                .collect(Collectors.joining(", "));
        if (!unfilled.isEmpty()) {
            throw new TableRefusedException("Table " + table.name() + " of the target needs a value for " + unfilled
                    + ", which " + schema.table() + " does not have. Give that column a default, or allow NULL in it");
        }
    }

    /** Alters the table to match the schema. Returns false if the change needs a load. */
    private boolean follow(TableSchema schema, Purpose purpose, TableAlteration alteration, Ledger.Entry known)
            throws SQLException {
        if (purpose == Purpose.LOAD) {
            alteration.beforeLoad();
            return true;
        } else if (schema.eventsOnly() && !(alteration.knowsColumns() && alteration.keepsValues())) {
            alteration.forEvents();
            return true;
        } else if ((purpose == Purpose.NEW_SCHEMA || schema.eventsOnly()) && alteration.keepsValues()) {
            alteration.withValues();
            return true;
        }
        boolean fits = purpose == Purpose.ROWS && idsOf(known.schema()).equals(idsOf(schema));
        if (fits) {
            alteration.redeclare();
        }
        return fits;
    }

    Optional<TargetTable> describe(TableName name) throws SQLException {
        return session.dialect.describe(session.connection(), name);
    }

    /**
     * Ignores generated columns that are not sent, since a map may add or remove them without changing what is written.
     */
    static List<String> idsOf(TableSchema schema) {
        return schema.columns().stream()
                .filter(Column::sent)
                .map(column ->
                        column.id() + " " + column.name() + " " + column.type().kind())
                .toList();
    }
}
