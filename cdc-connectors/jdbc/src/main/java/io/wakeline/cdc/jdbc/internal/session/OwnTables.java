package io.wakeline.cdc.jdbc.internal.session;

import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.RetryableException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Creates the tables in which a sink keeps its own records. */
public record OwnTables(Session session) {
    public String textType() throws SQLException {
        return session.dialect.typeOf(session.connection(), ColumnType.of(ValueKind.TEXT), false);
    }

    public String keyType() throws SQLException {
        return session.dialect.typeOf(session.connection(), new ColumnType(ValueKind.TEXT, 200, 0, ""), true);
    }

    /**
     * Creates the missing tables, given a map from name to column definitions. Checks first, since a role may be
     * allowed to use these tables but not to create any. The caller commits.
     */
    public void createMissing(Map<String, String> tables) throws SQLException {
        Map<String, String> missing = new TreeMap<>();
        for (Map.Entry<String, String> table : tables.entrySet()) {
            if (!has(table.getKey())) {
                missing.put(table.getKey(), table.getValue());
            }
        }
        for (Map.Entry<String, String> table : missing.entrySet()) {
            create(table.getKey(), table.getValue());
        }
    }

    /** Whether a table exists. Rolls back the open transaction. */
    public boolean has(String table) throws SQLException {
        try {
            session.execute("select 1 from " + table + " where 1 = 0");
            return true;
        } catch (SQLException missing) {
            if (session.isTransient(missing)) {
                throw missing;
            }
            return false;
        } finally {
            session.rollback();
        }
    }

    private void create(String table, String columns) throws SQLException {
        try {
            session.execute("create table if not exists " + table + " (" + columns + ")");
        } catch (SQLException failure) {
            if (Set.of("23505", "42P07", "42710").contains(Objects.toString(failure.getSQLState(), ""))) {
                throw new RetryableException("Another instance was creating " + table + " at the same moment.");
            }
            throw session.translate(failure, "creating " + table + ", for which its role needs the privilege CREATE");
        }
    }
}
