package io.wakeline.cdc.support.catalog;

import com.google.common.primitives.Longs;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Inventory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
            "select t.table_schema, t.table_name, column_name, coalesce(auto_increment, 1) from information_schema.tables t"
                    + " join information_schema.columns c on binary c.table_schema = t.table_schema and binary c.table_name = t.table_name"
                    + " where extra like '%auto_increment%' and t.table_schema" + OF_USERS;

    private static final String INDEXES = "select table_schema, table_name, index_name,"
            + " if(index_type in ('FULLTEXT', 'SPATIAL'), index_type, if(non_unique, 'INDEX', 'UNIQUE')), column_name,"
            + " if(index_type = 'SPATIAL', 0, coalesce(sub_part, 0)), collation <=> 'D' from information_schema.statistics where table_schema"
            + OF_USERS + " order by 1, 2, 3, seq_in_index";

    private static final String FOREIGN_KEYS =
            "select table_schema, table_name, constraint_name, 'FOREIGN', column_name, 0, 0,"
                    + " referenced_table_schema, referenced_table_name, referenced_column_name from information_schema.key_column_usage"
                    + " where referenced_table_name is not null and table_schema" + OF_USERS
                    + " order by 1, 2, 3, ordinal_position";

    /** Each row has a relation, whether that is a table, the item's {@code likeness}, and a description. */
    private static final List<String> ITEMS = List.of(
            ofColumns("is_nullable = 'NO'", "NOT NULL"),
            ofColumns("column_default <> 'NULL'", "a default"),
            ofColumns("extra like '%on update%'", "ON UPDATE"),
            ofColumns("generation_expression <> ''", "the expression"),
            "select event_object_schema, event_object_table, 1, concat('trigger ', trigger_name), concat('trigger ', trigger_name) from information_schema.triggers where trigger_schema"
                    + OF_USERS,
            "select table_schema, table_name, 0, 'view', 'view' from information_schema.views where table_schema"
                    + OF_USERS,
            "select routine_schema, routine_name, 0, lower(routine_type), lower(routine_type) from information_schema.routines where routine_schema"
                    + OF_USERS);

    private MariaDbInventory() {}

    /** Reads the inventory. Unlike PostgreSQL's, it does not report open transactions. */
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
                List<String> state = server.rows("select next_not_cached_value, increment from " + quoted(row.get(0))
                                + "." + quoted(row.get(1)))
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
        List<List<String>> keys = new ArrayList<>(server.rows(INDEXES));
        keys.addAll(foreignKeys(server));
        return new Inventory("mysql", true, sequences, items, KeyRows.read(keys), Set.of(), false);
    }

    /**
     * MariaDB shows {@code referential_constraints} only to a user who may do more than read, so the actions come from
     * the DDL.
     */
    private static <E extends Exception> List<List<String>> foreignKeys(Queries<E> server) throws E {
        Map<TableName, String> definitions = new HashMap<>();
        List<List<String>> rows = new ArrayList<>();
        for (List<String> row : server.rows(FOREIGN_KEYS)) {
            String ddl = definitions.get(nameOf(row));
            if (ddl == null) {
                ddl = server.rows("show create table " + quoted(row.get(0)) + "." + quoted(row.get(1)))
                        .get(0)
                        .get(1);
                definitions.put(nameOf(row), ddl);
            }
            String actions = ddl.lines()
                    .filter(line -> line.startsWith("  CONSTRAINT " + quoted(row.get(2)) + " FOREIGN KEY"))
                    .map(line -> line.substring(line.lastIndexOf(')')))
                    .collect(Collectors.joining());
            rows.add(Stream.concat(
                            row.stream(),
                            Stream.of("DELETE", "UPDATE")
                                    .map(event -> Stream.of("CASCADE", "SET NULL", "RESTRICT")
                                            .filter(action -> actions.contains("ON " + event + " " + action))
                                            .findFirst()
                                            .orElse("NO ACTION")))
                    .toList());
        }
        return rows;
    }

    private static String quoted(String name) {
        return "`" + name.replace("`", "``") + "`";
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
