package io.wakeline.cdc.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** What only PostgreSQL's own driver can do. It is a class of its own, so that the driver is needed only for such a target. */
final class PostgresDriver {
    private PostgresDriver() {}

    /** A backend that waits for a lock does not notice that its client has gone. */
    static void cancel(Connection connection) throws SQLException {
        if (connection.isWrapperFor(PGConnection.class)) {
            connection.unwrap(PGConnection.class).cancelQuery();
        }
    }

    static Optional<String> constraintOf(SQLException failure) {
        return Optional.ofNullable(failure instanceof PSQLException known ? known.getServerErrorMessage() : null)
                .flatMap(error -> Optional.ofNullable(error.getConstraint())
                        .map(name -> "constraint " + name)
                        .or(() -> Optional.ofNullable(error.getColumn())
                                .filter(column -> "23502".equals(error.getSQLState()))
                                .map(column -> "NOT NULL of column " + column)));
    }

    /** The server says which of its source files reported an error. */
    static boolean isRaisedByRoutine(SQLException failure) {
        return Optional.ofNullable(failure instanceof PSQLException known ? known.getServerErrorMessage() : null)
                .map(ServerErrorMessage::getFile)
                .filter(file -> file.matches("pl(_|py|perl|tcl|v8).*"))
                .isPresent();
    }

    /** Returns false if the connection is not that driver's. Nothing is sent unless every value can be written. */
    static boolean copy(Connection connection, String sql, List<Row> rows, int[] columns, Dialect dialect)
            throws SQLException {
        if (!connection.isWrapperFor(PGConnection.class)) {
            return false;
        }
        ByteWriter out = new ByteWriter(1 << 16);
        ByteWriter value = new ByteWriter();
        for (Row row : rows) {
            for (int index = 0; index < columns.length; index++) {
                write(row.cell(columns[index]), dialect, value, out);
                out.write(index + 1 < columns.length ? '\t' : '\n');
            }
        }
        CopyIn copy = connection.unwrap(PGConnection.class).getCopyAPI().copyIn(sql);
        copy.writeToCopy(out.array(), 0, out.size());
        copy.endCopy();
        return true;
    }

    private static void write(Cell cell, Dialect dialect, ByteWriter value, ByteWriter out) {
        if (cell.isNull()) {
            out.write('\\');
            out.write('N');
            return;
        }
        value.clear();
        if (cell.kind() == ValueKind.TEXT && !cell.isSpecial()) {
            cell.writeBytes(value);
        } else {
            value.write(dialect.text(cell).getBytes(UTF_8));
        }
        byte[] bytes = value.array();
        int start = 0;
        for (int at = 0; at < value.size(); at++) {
            byte next = bytes[at];
            if (next == 0) {
                throw new ValueRefusedException();
            } else if (next == '\\' || next == '\t' || next == '\n' || next == '\r') {
                out.write(bytes, start, at - start);
                out.write('\\');
                out.write(next == '\t' ? 't' : next == '\n' ? 'n' : next == '\r' ? 'r' : next);
                start = at + 1;
            }
        }
        out.write(bytes, start, value.size() - start);
    }
}
