package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.postgres.MySqlToPostgres;
import io.wakeline.cdc.jdbc.internal.postgres.PostgresDialect;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.UnfitValueException;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.SQLException;

/** Builds the exception for a value that the target would alter, with a remedy that suits the value. */
final class UnfitValues {

    private UnfitValues() {}

    /** For a value that another type of the same database would hold. */
    static UnfitValueException ofType(Session session, TargetTable table, Cell cell, LogEntry entry)
            throws SQLException {
        try {
            session.dialect.text(cell);
        } catch (ValueRefusedException byAnyType) {
            return ofDatabase(table, cell, entry);
        }
        ColumnType has = table.column(cell.column().name()).orElseThrow().type();
        String exact = exactType(session, cell.column());
        return new UnfitValueException(
                "The target's type " + has.toString().replaceFirst("(?s)\\('.*", ""),
                cell.column(),
                entry,
                "Widen that column of " + table.name()
                        + (ValueRange.isNamed(has, exact) ? "" : ", or give it the type " + exact));
    }

    /** For a value that the dialect refuses to write. */
    static UnfitValueException ofDatabase(TargetTable table, Cell cell, LogEntry entry) {
        return ValueRange.isText(cell.kind()) && cell.asText().indexOf(0) >= 0
                ? new UnfitValueException(
                        "The target",
                        cell.column(),
                        entry,
                        "It has a NUL character, which PostgreSQL's text cannot hold. Remove that at the source and load the table again for this instance; or make that column of "
                                + table.name() + " a bytea, which then gets the text as UTF-8; or leave it out: "
                                + Remedies.mapWithout(
                                        entry.table(), cell.column().name()))
                : new UnfitValueException("The target", cell.column(), entry);
    }

    /** A type of the target that holds all of a column's values. */
    static String exactType(Session session, Column column) throws SQLException {
        return session.dialect instanceof PostgresDialect && MySqlToPostgres.isInterval(column)
                ? "interval"
                : session.dialect.typeOf(session.connection(), column.type(), false);
    }
}
