package io.wakeline.cdc.mysql;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.UndoDialect;
import io.wakeline.cdc.spi.UndoTable;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Undo scripts for MariaDB and MySQL. These check foreign keys row by row, so the script turns that off and checks them
 * itself at the end. A client may go on after an error, so the script commits only if each of its checks has passed.
 */
final class MySqlUndo implements UndoDialect {
    private static final String BEGIN = """
            -- It checks only the foreign keys of tables that its user can see, so run it as one who can read them all.
            -- The tables' triggers fire for its changes. Drop any that must not, and create them again afterwards.
            SET NAMES utf8mb4;
            SET @wakeline_mode = @@sql_mode, @wakeline_zone = @@time_zone, @wakeline_autocommit = @@autocommit,
              @wakeline_keys = @@foreign_key_checks, @wakeline_safe = @@sql_safe_updates, @wakeline_problem = NULL;
            SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', time_zone = '+00:00',
              sql_safe_updates = 0, group_concat_max_len = 1048576;
            """;

    /** For each end of each foreign key, the condition that the values of a row {@code s} have children and no parent. */
    private static final String ORPHAN_TESTS = """
            DROP TEMPORARY TABLE IF EXISTS %1$s;
            CREATE TEMPORARY TABLE %1$s (side char(6), owner blob, test longblob) ENGINE = InnoDB SELECT side, owner,
              CONCAT(' OR (NOT (', GROUP_CONCAT('o.', own, ' <=> s.', own SEPARATOR ' AND '),
                ') AND EXISTS (SELECT 1 FROM ', child, ' c WHERE ', GROUP_CONCAT('c.', child_column, ' = s.', own SEPARATOR ' AND '),
                ' LOCK IN SHARE MODE) AND NOT EXISTS (SELECT 1 FROM ', parent, ' p WHERE ',
                GROUP_CONCAT('p.', parent_column, ' = s.', own SEPARATOR ' AND '), ' LOCK IN SHARE MODE))') AS test
            FROM (
              SELECT k.*, side, IF(side = 'child', child, parent) AS owner, IF(side = 'child', child_column, parent_column) AS own
              FROM (SELECT 'child' AS side UNION SELECT 'parent') sides JOIN (
                SELECT CAST(constraint_name AS BINARY) AS name,
                  CAST(CONCAT('`', REPLACE(table_schema, '`', '``'), '`.`', REPLACE(table_name, '`', '``'), '`') AS BINARY) AS child,
                  CAST(CONCAT('`', REPLACE(column_name, '`', '``'), '`') AS BINARY) AS child_column,
                  CAST(CONCAT('`', REPLACE(referenced_table_schema, '`', '``'), '`.`', REPLACE(referenced_table_name, '`', '``'), '`') AS BINARY) AS parent,
                  CAST(CONCAT('`', REPLACE(referenced_column_name, '`', '``'), '`') AS BINARY) AS parent_column
                FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL) k) ends
            GROUP BY side, owner, child, parent, name;
            SET autocommit = 0, foreign_key_checks = 0;
            START TRANSACTION;
            -- This row is gone at the end if a deadlock has rolled the transaction back.
            INSERT INTO %1$s (side) VALUES ('marker');
            """;

    private static final String NO_ORPHANS = """
            SET @wakeline_sql = 'DO 0';
            SET @wakeline_sql = CONCAT(%1$s,
              (SELECT COALESCE(CONVERT(GROUP_CONCAT(test SEPARATOR '') USING utf8mb4), '') FROM %2$s WHERE side = '%3$s' AND owner = %4$s), ')');
            PREPARE wakeline_statement FROM @wakeline_sql;
            EXECUTE wakeline_statement""";

    /** An update that would take another row's unique value is skipped. That row is then deleted and inserted. */
    private static final String UPDATE = """
            UPDATE IGNORE %3$s n JOIN %2$s o USING (wakeline_row) STRAIGHT_JOIN %1$s t ON %4$s SET %6$s;
            """;

    private static final String REPLACE = """
            DELETE %1$s FROM %3$s n STRAIGHT_JOIN %1$s ON %5$s;
            INSERT INTO %1$s (%7$s) SELECT %8$s FROM %2$s n LEFT JOIN %1$s t ON %4$s WHERE t.%9$s IS NULL;
            """;

    private static final String END = """
            SET @wakeline_sql = IF(@wakeline_problem IS NULL, 'COMMIT', 'DO 0');
            PREPARE wakeline_statement FROM @wakeline_sql;
            EXECUTE wakeline_statement;
            ROLLBACK;
            SET sql_mode = @wakeline_mode, time_zone = @wakeline_zone, autocommit = @wakeline_autocommit,
              foreign_key_checks = @wakeline_keys, sql_safe_updates = @wakeline_safe;
            -- Fails with the first problem, if there is one. MySQL cannot prepare a SIGNAL, so there a wrong setting shows it.
            SET @wakeline_problem = CONCAT('Nothing was undone: ', @wakeline_problem);
            SET @wakeline_sql = CASE WHEN @wakeline_problem IS NULL THEN 'DO 0'
              WHEN VERSION() LIKE '%MariaDB%' THEN 'SIGNAL SQLSTATE ''45000'' SET MESSAGE_TEXT = @wakeline_problem'
              ELSE 'SET sql_mode = @wakeline_problem' END;
            PREPARE wakeline_statement FROM @wakeline_sql;
            EXECUTE wakeline_statement;
            """;

    private static final CharMatcher NEEDS_HEX = CharMatcher.javaIsoControl().or(CharMatcher.is('\\'));

    @Override
    public String begin() {
        return BEGIN;
    }

    @Override
    public String quote(String name) {
        return Literals.name(name);
    }

    @Override
    public String temporarySchema(TableName table) {
        return table.schema();
    }

    @Override
    public String createTemporary(TableName temporary, TableSchema table) {
        return """
                DROP TEMPORARY TABLE IF EXISTS %1$s;
                CREATE TEMPORARY TABLE %1$s (wakeline_row bigint PRIMARY KEY) SELECT 0 AS wakeline_row, %2$s FROM %3$s LIMIT 0;
                """.formatted(
                        quote(temporary),
                        repeat("?", table.columns().stream().map(Column::name).toList(), ", "),
                        quote(table.table()));
    }

    @Override
    public String literal(Cell cell) {
        return switch (cell.isSpecial() ? ValueKind.OTHER : cell.kind()) {
            case BOOLEAN, INT16, INT32, INT64, DECIMAL -> cell.asText();
            // With no exponent the server reads a decimal.
            case FLOAT32, FLOAT64 -> {
                String number = Double.toString(cell.kind() == ValueKind.FLOAT32 ? cell.asFloat() : cell.asDouble());
                yield number.contains("E") ? number : number + "E0";
            }
            case BYTES -> Literals.bytes(cell.asBytes());
            case TIMESTAMP, INSTANT -> literal(cell.asText().replace('T', ' ').replace("Z", ""));
            default ->
                cell.column().type().sourceName().equals("json")
                        ? JsonLiteral.of(cell.asText(), MySqlUndo::literal)
                        : literal(cell.asText());
        };
    }

    @Override
    public void apply(List<UndoTable> tables, Appendable script) throws IOException {
        String tests = quote(new TableName(tables.get(0).name().schema(), "wakeline_orphan_tests"));
        script.append(ORPHAN_TESTS.formatted(tests));
        for (UndoTable table : tables) {
            if (table.schema().key().isEmpty()) {
                restoreWithoutKey(table, script);
            } else {
                script.append(check(holds(table, 0, table.newCount()), changedSince(table)))
                        .append(restore(table));
            }
        }
        // A trigger of a later table may have changed an earlier one.
        for (UndoTable table :
                Iterables.filter(tables, each -> !each.schema().key().isEmpty())) {
            script.append(check(
                    holds(table, table.oldCount(), 0),
                    "a key of " + table.name() + " is taken or a trigger has changed a restored row"));
        }
        for (UndoTable table : tables) {
            script.append(check(
                    noOrphans(table, "child", table.oldRows(), table.newRows(), tests),
                    "a row of " + table.name() + " would have no parent"));
            script.append(check(
                    noOrphans(table, "parent", table.newRows(), table.oldRows(), tests),
                    "other rows refer to a row of " + table.name()));
        }
        script.append(check(
                "SET @wakeline_ok = EXISTS (SELECT 1 FROM " + tests + " WHERE side = 'marker')",
                "the transaction was rolled back"));
        script.append(END);
    }

    private String restore(UndoTable table) {
        String name = quote(table.name());
        return String.format(
                Locale.ROOT,
                (table.updated().isEmpty() ? "" : UPDATE) + REPLACE,
                name,
                quote(table.oldRows()),
                quote(table.newRows()),
                repeat("t.? = n.?", table.schema().key(), " AND "),
                sameRow(table, name),
                repeat("t.? = o.?", table.updated(), ", "),
                repeat("?", table.inserted(), ", "),
                repeat("n.?", table.inserted(), ", "),
                quote(table.schema().key().get(0)));
    }

    /** Only {@code LIMIT} can delete one of several equal rows, so this runs a prepared statement for each row. */
    private void restoreWithoutKey(UndoTable table, Appendable script) throws IOException {
        String name = quote(table.name());
        String delete =
                "DELETE FROM %s WHERE EXISTS (SELECT 1 FROM %s n WHERE n.wakeline_row = @wakeline_rows + 1 AND %s) LIMIT 1"
                        .formatted(name, quote(table.newRows()), sameRow(table, name));
        String columns = repeat("?", table.inserted(), ", ");
        script.append("SET @wakeline_rows = 0, @wakeline_sql = " + literal(delete)
                + ";\nPREPARE wakeline_statement FROM @wakeline_sql;\n");
        for (long row = 0; row < table.newCount(); row++) {
            script.append("EXECUTE wakeline_statement; SET @wakeline_rows = @wakeline_rows + (ROW_COUNT() = 1);\n");
        }
        script.append(check("SET @wakeline_ok = @wakeline_rows = " + table.newCount(), changedSince(table)));
        script.append(check(
                "INSERT INTO %s (%s) SELECT %s FROM %s;\nSET @wakeline_ok = ROW_COUNT() = %s"
                        .formatted(name, columns, columns, quote(table.oldRows()), table.oldCount()),
                "the rows of " + table.name() + " could not be inserted"));
    }

    /** Tests that the table has so many of the old rows and so many of the new ones, and locks them. */
    private String holds(UndoTable table, long oldRows, long newRows) {
        String count = "(SELECT COUNT(*) FROM %s n STRAIGHT_JOIN %s t ON %s FOR UPDATE) = %s";
        return "SET @wakeline_ok = "
                + count.formatted(quote(table.oldRows()), quote(table.name()), sameRow(table, "t"), oldRows)
                + "\n  AND "
                + count.formatted(quote(table.newRows()), quote(table.name()), sameRow(table, "t"), newRows);
    }

    /** Text is compared as bytes, since a collation ignores differences. */
    private String sameRow(UndoTable table, String alias) {
        return Stream.concat(
                        table.schema().key().stream()
                                .map(this::quote)
                                .map(column -> alias + "." + column + " = n." + column),
                        table.inserted().stream().map(column -> switch (table.schema()
                                .column(column)
                                .type()
                                .kind()) {
                            case TEXT, BYTES ->
                                "CAST(%1$s.%2$s AS BINARY) <=> CAST(n.%2$s AS BINARY)".formatted(alias, quote(column));
                            default -> "%1$s.%2$s <=> n.%2$s".formatted(alias, quote(column));
                        }))
                .collect(Collectors.joining(" AND "));
    }

    private String noOrphans(UndoTable table, String side, TableName rows, TableName others, String tests) {
        String start =
                "SET @wakeline_ok = NOT EXISTS (SELECT 1 FROM %s s LEFT JOIN %s o USING (wakeline_row) WHERE FALSE"
                        .formatted(quote(rows), quote(others));
        return NO_ORPHANS.formatted(literal(start), tests, side, literal(quote(table.name())));
    }

    /** The statement has to set {@code @wakeline_ok}. If it fails, so does the check. */
    private static String check(String statement, String problem) {
        return "SET @wakeline_ok = FALSE;\n" + statement
                + ";\nSET @wakeline_problem = COALESCE(@wakeline_problem, IF(@wakeline_ok, NULL, " + literal(problem)
                + "));\n";
    }

    private static String changedSince(UndoTable table) {
        return "a row of " + table.name() + " has changed since the transaction";
    }

    /** Reads the same with or without {@code NO_BACKSLASH_ESCAPES}, and stays on one line. */
    private static String literal(String text) {
        return NEEDS_HEX.matchesAnyOf(text) ? Literals.text(text) : "'" + text.replace("'", "''") + "'";
    }
}
