package io.wakeline.cdc.debezium;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A server whose own capture job copies changes into tables, which the connector polls. The connector ends a
 * transaction when it meets the next one's first row, and gives the end that row's offset, so resuming there would drop
 * the row.
 */
abstract class ChangeTablePreset implements Preset {
    /** The quoted name of a table's change table; empty if the server does not capture it. */
    abstract String changeTable(Connection connection, TableName table) throws SQLException;

    /** A query for the newest commit's LSN, in hexadecimal. */
    abstract String newestIn(String changeTable);

    /** A query for how many rows have a commit's LSN, which is its parameter. */
    abstract String countIn(String changeTable);

    abstract String howToCapture();

    @Override
    public Optional<String> refusal(Connection connection, TableSchema schema) throws SQLException {
        TableName table = schema.table();
        return changeTable(connection, table).isEmpty()
                ? Optional.of("The server does not capture table " + table + ". " + howToCapture())
                : Optional.empty();
    }

    @Override
    public BigInteger place(Map<String, ?> offset) {
        return lsn(offset.get("commit_lsn"));
    }

    @Override
    public BigInteger present(Connection connection, Set<TableName> tables) throws SQLException {
        BigInteger newest = BigInteger.ZERO;
        for (TableName table : tables) {
            newest = newest.max(lsn(Sql.text(connection, newestIn(changeTable(connection, table)))));
        }
        return newest;
    }

    @Override
    public Map<String, ?> after(Map<String, ?> end, Map<String, ?> lastChange) {
        return between(lastChange);
    }

    /**
     * The connector reads a commit again unless it resumes at that commit's very last row, and in some orders of rows
     * even then.
     */
    @Override
    public boolean repeats(Map<String, ?> change, Map<String, ?> committed) {
        return place(change).compareTo(place(committed)) <= 0;
    }

    /** The job copies whole transactions. Their rows do not come in the order of their LSNs, so they are counted. */
    @Override
    public Optional<Map<String, ?>> settle(
            Connection connection, Map<String, ?> latest, long images, Set<TableName> tables) throws SQLException {
        Object commit =
                HexFormat.of().parseHex(String.valueOf(latest.get("commit_lsn")).replace(":", ""));
        long rows = 0;
        for (TableName table : tables) {
            rows += Long.parseLong(Sql.text(connection, countIn(changeTable(connection, table)), commit));
        }
        return rows == images ? Optional.of(between(latest)) : Optional.empty();
    }

    @Override
    public boolean sendsNewColumns() {
        return false;
    }

    @Override
    public boolean beatsWhenIdle() {
        return false;
    }

    static BigInteger lsn(@Nullable Object text) {
        String digits = String.valueOf(text).replace(":", "");
        return digits.matches("\\p{XDigit}+") ? new BigInteger(digits, 16) : BigInteger.ZERO;
    }
}
