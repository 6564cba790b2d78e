package io.wakeline.cdc.mysql;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Reads {@code information_schema}. It compares names case-insensitively, so each row's name is checked again here. */
record CatalogReader(Link link) {
    private static final String OF_USERS = " not in ('mysql', 'information_schema', 'performance_schema', 'sys')";

    /** A table, with the estimates that the server has. */
    record Listed(TableName name, String type, String engine, String collation, long rows, long bytes) {}

    /** Only the names, which the server can list without opening any table. */
    List<TableName> names() {
        return link
                .rows("select table_schema, table_name from information_schema.tables where table_schema" + OF_USERS)
                .stream()
                .map(CatalogReader::nameOf)
                .toList();
    }

    /** Lists those of the tables that exist and are not views or sequences. */
    Map<TableName, Listed> list(Collection<TableName> tables) {
        Map<TableName, Listed> listed = new TreeMap<>();
        for (List<String> row : about(
                tables,
                "table_type, engine, table_collation, coalesce(table_rows, 0), coalesce(data_length, 0) from information_schema.tables",
                "")) {
            if (row.get(2).equals("BASE TABLE") || row.get(2).equals("SYSTEM VERSIONED")) {
                listed.put(
                        nameOf(row),
                        new Listed(
                                nameOf(row),
                                row.get(2),
                                row.get(3),
                                row.get(4),
                                Long.parseLong(row.get(5)),
                                Long.parseLong(row.get(6))));
            }
        }
        return listed;
    }

    /** Reads the tables' definitions, with column ids counted from 1. A table that has just been dropped is omitted. */
    Map<TableName, TableSpec> describe(Map<TableName, Listed> tables, boolean cascadesAccepted) {
        Map<TableName, List<ColumnSpec>> columns = new HashMap<>();
        about(
                        tables.keySet(),
                        "column_name, column_type, is_nullable, character_set_name, collation_name, extra, generation_expression from information_schema.columns",
                        " order by ordinal_position")
                .forEach(row -> columns.computeIfAbsent(nameOf(row), name -> new ArrayList<>())
                        .add(column(row)));
        Map<TableName, List<String>> keys = new HashMap<>();
        about(
                        tables.keySet(),
                        "column_name from information_schema.statistics",
                        " and index_name = 'PRIMARY' order by seq_in_index")
                .forEach(row -> keys.computeIfAbsent(nameOf(row), name -> new ArrayList<>())
                        .add(row.get(2)));
        Map<TableName, TableSpec> specs = new TreeMap<>();
        tables.forEach((name, table) -> {
            TableSpec spec = new TableSpec(
                    name,
                    columns.getOrDefault(name, List.of()),
                    keys.getOrDefault(name, List.of()),
                    List.of(),
                    Charsets.canonical(table.collation().replaceFirst("_.*", "")),
                    0);
            if (!spec.columns().isEmpty()
                    && spec.key().stream().allMatch(column -> spec.find(column).isPresent())) {
                withDefinition(spec.succeeding(TableSpec.none(name)), cascadesAccepted)
                        .ifPresent(whole -> specs.put(name, whole));
            }
        });
        return specs;
    }

    /** Empty if the table has gone or changed just now. */
    private Optional<TableSpec> withDefinition(TableSpec table, boolean accepted) {
        try {
            String definition = link.rows("show create table " + Literals.name(table.name()))
                    .get(0)
                    .get(1);
            return Optional.of(
                    DeclaredColumns.read(definition, table).with(ForeignKeys.read(definition, table, accepted)));
        } catch (Tokens.Inexact changed) {
            return Optional.empty();
        } catch (ServerRefusal refusal) {
            if (refusal.code() == ServerRefusal.TABLE_DENIED) {
                throw new ConfigurationException("The source's user may not read all of " + table.name()
                        + ". Run: GRANT SELECT ON " + Literals.name(table.name()) + " TO <user>");
            } else if (refusal.code() != ServerRefusal.NO_SUCH_TABLE) {
                throw refusal;
            }
            return Optional.empty();
        }
    }

    /**
     * The objects through which a statement can change a table that it does not name: views, tables with triggers, and
     * routines.
     */
    Set<TableName> indirect() {
        return link
                .rows("select table_schema, table_name from information_schema.views where table_schema" + OF_USERS
                        + " union select event_object_schema, event_object_table from information_schema.triggers where event_object_schema"
                        + OF_USERS
                        + " union select routine_schema, routine_name from information_schema.routines where routine_schema"
                        + OF_USERS)
                .stream()
                .map(CatalogReader::nameOf)
                .collect(Collectors.toSet());
    }

    /**
     * Queries one database at a time, so that the server opens only that database's tables, or only the one named
     * table.
     */
    private List<List<String>> about(Collection<TableName> tables, String select, String rest) {
        List<List<String>> rows = new ArrayList<>();
        tables.stream()
                .collect(Collectors.groupingBy(TableName::schema, Collectors.toSet()))
                .forEach((schema, wanted) -> {
                    String only = wanted.size() == 1
                            ? " and table_name = "
                                    + Literals.text(wanted.iterator().next().name())
                            : "";
                    link
                            .rows("select table_schema, table_name, " + select + " where table_schema = "
                                    + Literals.text(schema) + only + rest)
                            .stream()
                            .filter(row -> wanted.contains(nameOf(row)))
                            .forEach(rows::add);
                });
        return rows;
    }

    private static ColumnSpec column(List<String> row) {
        String declared = row.get(3);
        DataType type = TypeParser.read(new Tokens(Query.printed(declared)));
        // The binlog does not give the length of such a value.
        boolean unreadable = declared.contains("/* mariadb-5.3 */") && type.length() > 0;
        // An ENUM or a SET in the binary character set has none here. Its labels arrive as text, so they have to be
        // UTF-8.
        String charset = row.get(5).isEmpty() ? Charsets.BINARY : row.get(5);
        unreadable |=
                charset.equals(Charsets.BINARY) && type.labels().stream().anyMatch(label -> label.contains("\uFFFD"));
        ColumnSpec column = ColumnSpec.of(
                row.get(2),
                unreadable ? DataType.of(declared, 0) : type.in(charset),
                row.get(4).equals("YES"),
                type.holdsText() ? row.get(6) : "");
        return row.get(7).toLowerCase(Locale.ROOT).contains("auto_increment")
                ? column.counting()
                : row.get(8).isEmpty() ? column : column.generated(row.get(8));
    }

    private static TableName nameOf(List<String> row) {
        return new TableName(row.get(0), row.get(1));
    }
}
