package io.wakeline.cdc.debezium;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A server whose own capture job copies changes into tables, which the connector polls. The connector ends a transaction when
 * it meets the next one's first row, and gives the end that row's offset, so resuming there would drop the row.
 */
abstract class ChangeTablePreset implements Preset {
    /** The quoted name of a table's change table; empty if the server does not capture it. */
    abstract String changeTable(Connection connection, TableName table) throws SQLException;

    /** A query for the commit's and the change's LSN of the newest row, in hexadecimal. */
    abstract String newestIn(String changeTable);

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
        return newest(connection, tables).stream().map(row -> lsn(row.get(0))).reduce(BigInteger.ZERO, BigInteger::max);
    }

    @Override
    public Map<String, ?> after(Map<String, ?> end, Map<String, ?> lastChange) {
        return between(lastChange);
    }

    /** The job copies whole transactions, so the last one is complete once its newest row has come. */
    @Override
    public Optional<Map<String, ?>> settle(Connection connection, Map<String, ?> latest, Set<TableName> tables)
            throws SQLException {
        boolean more = newest(connection, tables).stream().anyMatch(row -> {
            int order = lsn(row.get(0)).compareTo(place(latest));
            return order > 0 || (order == 0 && lsn(row.get(1)).compareTo(lsn(latest.get("change_lsn"))) > 0);
        });
        return more ? Optional.empty() : Optional.of(between(latest));
    }

    @Override
    public boolean beatsWhenIdle() {
        return false;
    }

    private List<List<String>> newest(Connection connection, Set<TableName> tables) throws SQLException {
        List<List<String>> rows = new ArrayList<>();
        for (TableName table : tables) {
            rows.addAll(Sql.rows(connection, newestIn(changeTable(connection, table))));
        }
        return rows;
    }

    private static BigInteger lsn(@Nullable Object text) {
        String digits = String.valueOf(text).replace(":", "");
        return digits.matches("\\p{XDigit}+") ? new BigInteger(digits, 16) : BigInteger.ZERO;
    }
}
