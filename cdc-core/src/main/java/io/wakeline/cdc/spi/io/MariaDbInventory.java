package io.wakeline.cdc.spi.io;

import com.google.common.primitives.Longs;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Inventory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Takes the {@link Inventory} of a MariaDB or MySQL server, in the same way for a source and for a target. */
public final class MariaDbInventory {
    /** Runs a query, and gives each value as text. NULL is the empty text. */
    public interface Queries<E extends Exception> {
        List<List<String>> rows(String sql) throws E;
    }

    private static final String OF_USERS = " not in ('mysql', 'information_schema', 'performance_schema', 'sys')";
    private static final String TABLES =
            "select table_schema, table_name, table_type from information_schema.tables where table_schema" + OF_USERS;
    private static final String COUNTERS =
            "select t.table_schema, t.table_name, column_name, auto_increment from information_schema.tables t"
                    + " join information_schema.columns c on binary c.table_schema = t.table_schema and binary c.table_name = t.table_name"
                    + " where extra like '%auto_increment%' and t.table_schema" + OF_USERS;

    /** Each row has a relation, whether that is a table, what makes two items alike, and a description. */
    private static final List<String> ITEMS = List.of(
            "select table_schema, table_name, 1, concat(if(non_unique, 'index (', 'unique ('), group_concat(column_name order by seq_in_index), ')'), concat('index ', index_name)"
                    + " from information_schema.statistics where table_schema" + OF_USERS
                    + " group by table_schema, table_name, index_name, non_unique",
            "select table_schema, table_name, 1, concat('foreign key (', group_concat(column_name order by ordinal_position), ') ', referenced_table_name), concat('foreign key ', constraint_name)"
                    + " from information_schema.key_column_usage where referenced_table_name is not null and table_schema"
                    + OF_USERS
                    + " group by table_schema, table_name, constraint_name, referenced_table_name",
            ofColumns("is_nullable = 'NO'", "NOT NULL"),
            ofColumns("column_default <> 'NULL'", "a default"),
            ofColumns("extra like '%on update%'", "ON UPDATE"),
            "select event_object_schema, event_object_table, 1, concat('trigger ', trigger_name), concat('trigger ', trigger_name) from information_schema.triggers where trigger_schema"
                    + OF_USERS,
            "select table_schema, table_name, 0, 'view', 'view' from information_schema.views where table_schema"
                    + OF_USERS,
            "select routine_schema, routine_name, 0, lower(routine_type), lower(routine_type) from information_schema.routines where routine_schema"
                    + OF_USERS);

    private MariaDbInventory() {}

    /** It does not look for open transactions. */
    public static <E extends Exception> Inventory read(Queries<E> server) throws E {
        if (!server.rows("show variables like 'information_schema_stats_expiry'")
                .isEmpty()) {
            // Otherwise MySQL gives counters that may be a day old.
            server.rows("set information_schema_stats_expiry = 0");
        }
        List<Inventory.Sequence> sequences = new ArrayList<>();
        for (List<String> row : server.rows(COUNTERS)) {
            sequences.add(new Inventory.Sequence(
                    new TableName(row.get(0), row.get(1) + "_" + row.get(2) + "_seq"),
                    List.of(nameOf(row)),
                    Optional.of(row.get(2)),
                    Optional.ofNullable(Longs.tryParse(row.get(3))).map(next -> new Inventory.Value(next, false, 1))));
        }
        List<List<String>> tables = server.rows(TABLES);
        for (List<String> row : tables) {
            if (row.get(2).equals("SEQUENCE")) {
                List<String> state = server.rows("select next_not_cached_value, increment from `"
                                + row.get(0).replace("`", "``") + "`.`"
                                + row.get(1).replace("`", "``") + "`")
                        .get(0);
                long step = Long.parseLong(state.get(1));
                sequences.add(new Inventory.Sequence(
                        nameOf(row),
                        List.of(),
                        Optional.empty(),
                        Optional.of(new Inventory.Value(Long.parseLong(state.get(0)), false, step == 0 ? 1 : step))));
            }
        }
        List<Inventory.Item> items = new ArrayList<>();
        for (String query : ITEMS) {
            server.rows(query)
                    .forEach(row -> items.add(new Inventory.Item(
                            nameOf(row),
                            row.get(2).equals("1"),
                            row.get(3),
                            row.get(4) + (row.get(2).equals("1") ? " on " : " ") + nameOf(row))));
        }
        return new Inventory("mysql", true, sequences, items, Set.of(), false);
    }

    private static TableName nameOf(List<String> row) {
        return new TableName(row.get(0), row.get(1));
    }

    private static String ofColumns(String condition, String feature) {
        String description = "concat('" + feature + " for column ', column_name)";
        return "select table_schema, table_name, 1, " + description + ", " + description
                + " from information_schema.columns join information_schema.tables using (table_schema, table_name)"
                + " where table_type = 'BASE TABLE' and " + condition + " and table_schema" + OF_USERS;
    }
}
