package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Decides what a notice, or a table's first change, means for its target table: to create, adopt, alter or refuse it. */
final class TableKeeper {
    private final Target target;
    private final Session session;
    private final Ledger ledger;

    TableKeeper(Target target, Session session, Ledger ledger) {
        this.target = target;
        this.session = session;
        this.ledger = ledger;
    }

    /** The supplier gives the session for DDL, and is asked only if there is any. */
    TableWriter prepare(LogEntry entry, Supplier<Session> ddl) throws SQLException {
        TableSchema schema = entry.schema();
        TableName name = target.nameOf(schema.table());
        boolean loading = entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.LOADING;
        Ledger.Entry known = claim(name, schema.table(), loading).orElse(null);
        TargetTable table = session.dialect.describe(session.connection, name).orElse(null);
        TableDdl statements = new TableDdl(session.dialect, name, ddl);
        boolean owned = (known != null && known.owned()) || loading || table == null;
        boolean created = table == null || (known != null && known.created());
        if (table == null) {
            if (known != null && !loading) {
                throw new DriftException("its table " + name + " is gone", schema.table(), entry.position());
            }
            statements.create(schema);
        } else if (loading && (known == null || !known.owned()) && !target.replaceExisting() && hasRows(table)) {
            throw new WakelineException("Table " + name
                    + " of the target has rows that this instance did not put there, and a load of " + schema.table()
                    + " would replace them. Empty it, map the table to another name, or set replaceExistingRows");
        } else if (known != null && entry instanceof TableNotice) {
            if (!statements.alter(known.schema(), schema, table, loading, created)) {
                replace(table, schema, created, statements);
            }
        } else if (known != null && !idsOf(known.schema()).equals(idsOf(schema))) {
            throw new WakelineException(
                    "The columns of " + schema.table()
                            + " are not those that the target was written with, as after a reset or "
                            + "a change of its map. Run cdc reset FILE --instance NAME --to end, and then cdc reload FILE --all");
        }
        if (known == null || known.owned() != owned || !known.schema().equals(schema)) {
            ledger.save(name, schema, owned, created);
        }
        TableWriter writer = new TableWriter(
                session,
                schema,
                session.dialect.describe(session.connection, name).orElseThrow(),
                owned || target.replaceExisting());
        if (loading && table != null) {
            writer.empty();
        } else if (entry instanceof TableNotice notice) {
            writer.backfill(notice);
        }
        return writer;
    }

    /** A table that the user made has grants, constraints and triggers that would go with it, so only the user makes it anew. */
    private void replace(TargetTable table, TableSchema schema, boolean created, TableDdl statements)
            throws SQLException {
        if (created) {
            statements.recreate(schema);
        } else if (hasRows(table)) {
            throw new WakelineException(
                    "The key of " + schema.table() + " has changed, and this instance did not create " + table.name()
                            + ". Change it there too and empty it, or drop it; the load then fills it");
        }
    }

    private Optional<Ledger.Entry> claim(TableName name, TableName source, boolean loading) throws SQLException {
        Optional<Ledger.Entry> known = ledger.find(name);
        if (known.isEmpty()
                || (ledger.isOurs(known.get()) && known.get().schema().table().equals(source))) {
            return known;
        }
        if (!ledger.isOurs(known.get()) && loading && target.replaceExisting()) {
            return known.map(entry -> new Ledger.Entry(entry.consumer(), entry.schema(), false, entry.created()));
        }
        throw new WakelineException("Table " + name + " of the target already holds "
                + known.get().schema().table() + " of " + known.get().consumer()
                + ", so " + source + " cannot land there too. Map one of them to another name"
                + (ledger.isOurs(known.get()) ? "" : ", or set replaceExistingRows if that instance is gone"));
    }

    private boolean hasRows(TargetTable table) throws SQLException {
        return !Sql.texts(
                        session.connection, "select 1 where exists (select 1 from " + table.only() + table.name() + ")")
                .isEmpty();
    }

    private static List<String> idsOf(TableSchema schema) {
        return schema.columns().stream()
                .map(column ->
                        column.id() + " " + column.name() + " " + column.type().kind())
                .toList();
    }
}
