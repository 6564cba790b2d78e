package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.UndoDialect;
import io.wakeline.cdc.spi.UndoTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Undo scripts for PostgreSQL. One statement changes all tables, and the server checks foreign keys at its end. So the
 * order of the rows does not matter, and the script needs no superuser.
 */
final class PostgresUndo implements UndoDialect {
    /** The settings under which {@link Connections} had the values printed. */
    private static final String BEGIN = """
            BEGIN;
            SET LOCAL client_encoding = 'UTF8';
            SET LOCAL DateStyle = 'ISO, MDY';
            SET LOCAL IntervalStyle = 'postgres';
            SET LOCAL TimeZone = 'UTC';
            SET LOCAL extra_float_digits = 3;
            SET LOCAL lc_monetary = 'C';
            SET LOCAL array_nulls = on;
            SET LOCAL xmloption = content;
            SET LOCAL row_security = off;
            """;

    private static final String BLOCK = """
            DECLARE
              tables regclass[] := ARRAY[%1$s];
              expected bigint[] := ARRAY[%2$s];
              matched bigint[];
              counted bigint;
              each_trigger record;
              enable text[] := '{}';
            BEGIN
              IF ARRAY[%6$s] <> ARRAY[%7$s]::bigint[] THEN
                RAISE 'Nothing was undone: an earlier statement of this script has failed';
              ELSIF NOT current_setting('track_counts')::boolean THEN
                RAISE 'Nothing was undone: the script needs track_counts = on, to notice cascades';
              END IF;

              -- What triggers did to captured tables is undone with the rest, so they must not fire again.
              FOR each_trigger IN
                SELECT tgrelid::regclass AS owner, tgname, tgenabled FROM pg_trigger
                WHERE (tgconstraint = 0 OR NOT tgisinternal) AND tgenabled IN ('O', 'A')
                  AND (tgrelid = ANY (tables) OR pg_partition_root(tgrelid) = ANY (tables))
              LOOP
                EXECUTE format('ALTER TABLE ONLY %%s DISABLE TRIGGER %%I', each_trigger.owner, each_trigger.tgname);
                enable := enable || format('ALTER TABLE ONLY %%s ENABLE %%s TRIGGER %%I',
                  each_trigger.owner, CASE each_trigger.tgenabled WHEN 'A' THEN 'ALWAYS' END, each_trigger.tgname);
              END LOOP;

              FOR attempt IN 1..2 LOOP
                SELECT sum(n_tup_upd + n_tup_del) INTO counted FROM pg_stat_xact_user_tables;
                BEGIN
                  WITH
            %3$s
                  SELECT ARRAY[%4$s] INTO matched;
                  EXIT;
                EXCEPTION WHEN unique_violation THEN
                  IF attempt = 2 THEN
                    RAISE 'Nothing was undone: another row has the key or a unique value of an old row: %%', SQLERRM;
                  END IF;
                  -- Rows may have swapped unique values. Delete and insert them in place of updating them.
            %5$s
                END;
              END LOOP;

              FOR place IN 1..cardinality(tables) LOOP
                IF matched[place] <> expected[place] THEN
                  RAISE 'Nothing was undone: %% of the %% rows of %% have changed since the transaction',
                    abs(expected[place] - matched[place]), expected[place], tables[place];
                END IF;
              END LOOP;
              IF (SELECT sum(n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables) - counted
                  <> (SELECT sum(rows) FROM unnest(matched) AS rows) THEN
                RAISE 'Nothing was undone: a foreign key would cascade to rows that the transaction did not change';
              END IF;

              SET CONSTRAINTS ALL IMMEDIATE;
              FOR place IN 1..cardinality(enable) LOOP
                EXECUTE enable[place];
              END LOOP;
            END
            """;

    private static final String DELETE = """
            DELETE FROM %1$s t USING %3$s n
            WHERE %5$s
              AND NOT EXISTS (SELECT FROM %2$s o WHERE o.wakeline_row = n.wakeline_row)""";

    /** Of several equal rows, deletes as many as the transaction left. */
    private static final String DELETE_COPIES = """
            DELETE FROM %1$s d USING (
              SELECT t.tableoid AS owner, t.ctid AS tid, n.copies, row_number() OVER (PARTITION BY n.content) AS copy
              FROM %1$s t JOIN (SELECT %7$s AS content, count(*) AS copies FROM %3$s t GROUP BY 1) n
                ON %7$s = n.content AND %9$s) c
            WHERE d.tableoid = c.owner AND d.ctid = c.tid AND c.copy <= c.copies""";

    private static final String UPDATE = """
            UPDATE %1$s t SET %6$s
            FROM %3$s n JOIN %2$s o USING (wakeline_row)
            WHERE %5$s""";

    private static final String INSERT = """
            INSERT INTO %1$s (%4$s) OVERRIDING SYSTEM VALUE
            SELECT %8$s FROM %2$s o
            WHERE NOT EXISTS (SELECT FROM %3$s n WHERE n.wakeline_row = o.wakeline_row)""";

    private static final Pattern NEEDS_ESCAPE = Pattern.compile("[\\\\\\p{Cntrl}]");

    @Override
    public String begin() {
        return BEGIN;
    }

    @Override
    public String quote(String name) {
        return Database.quote(name);
    }

    @Override
    public String temporarySchema(TableName table) {
        return "pg_temp";
    }

    @Override
    public String createTemporary(TableName temporary, TableSchema table) {
        return "CREATE TEMPORARY TABLE %s ON COMMIT DROP AS SELECT 0::bigint AS wakeline_row, %s FROM %s LIMIT 0;\n"
                .formatted(
                        quote(temporary),
                        repeat("?", table.columns().stream().map(Column::name).toList(), ", "),
                        quote(table.table()));
    }

    @Override
    public String literal(Cell cell) {
        return literal(Literals.text(cell));
    }

    @Override
    public void apply(List<UndoTable> tables, Appendable script) throws IOException {
        List<String> steps = new ArrayList<>();
        List<String> counts = new ArrayList<>();
        tables.forEach(table -> counts.add(addSteps(table, steps)));
        String block = BLOCK.formatted(
                join(tables, table -> literal(quote(table.name())), ", "),
                join(tables, table -> Long.toString(table.newCount()), ", "),
                String.join(",\n", steps),
                String.join(",\n        ", counts),
                join(tables, table -> "      UPDATE " + quote(table.oldRows()) + " SET wakeline_row = 0;", "\n"),
                join(tables, table -> "(SELECT count(*) FROM " + quote(table.oldRows()) + ")", ", "),
                join(tables, table -> Long.toString(table.oldCount()), ", "));
        String tag = "$undo$";
        while (block.contains(tag)) {
            tag = "$_" + tag.substring(1);
        }
        script.append(
                join(tables, table -> "ANALYZE " + quote(table.oldRows()) + ", " + quote(table.newRows()) + ";\n", ""));
        script.append("DO " + tag + "\n" + block + tag + ";\nCOMMIT;\n");
    }

    /**
     * Returns the expression that counts the new rows which were found. The server runs the steps that it reads in that
     * order, and the others afterwards. So inserts come last, when their unique values are free.
     */
    private String addSteps(UndoTable table, List<String> steps) {
        List<String> counts = new ArrayList<>(List.of("0"));
        if (table.newCount() > 0) {
            counts.add(addStep(table.schema().key().isEmpty() ? DELETE_COPIES : DELETE, table, steps));
        }
        if (table.newCount() > 0 && table.oldCount() > 0 && !table.updated().isEmpty()) {
            counts.add(addStep(UPDATE, table, steps));
        }
        if (table.oldCount() > 0) {
            addStep(INSERT, table, steps);
        }
        return String.join(" + ", counts);
    }

    /** Rows are compared as text, since types such as {@code json} have no equality, and that of others is too lenient. */
    private String addStep(String template, UndoTable table, List<String> steps) {
        String content = "ROW(" + repeat("t.?", table.inserted(), ", ") + ")::text";
        // ONLY would also leave out partitions.
        String notInherited = "(t.tableoid = " + literal(quote(table.name()))
                + "::regclass OR pg_partition_root(t.tableoid) IS NOT NULL)";
        String sql = String.format(
                Locale.ROOT,
                template.replace("\n", "\n          "),
                quote(table.name()),
                quote(table.oldRows()),
                quote(table.newRows()),
                repeat("?", table.inserted(), ", "),
                repeat("t.? = n.? AND ", table.schema().key(), "") + notInherited + " AND " + content + " = ROW("
                        + repeat("n.?", table.inserted(), ", ") + ")::text",
                repeat("? = o.?", table.updated(), ", "),
                content,
                repeat("o.?", table.inserted(), ", "),
                notInherited);
        String name = "step_" + (steps.size() + 1);
        steps.add("        " + name + " AS (\n          " + sql + " RETURNING 1)");
        return "(SELECT count(*) FROM " + name + ")";
    }

    /** Reads the same under any {@code standard_conforming_strings}, and stays on one line. */
    private static String literal(String text) {
        Matcher special = NEEDS_ESCAPE.matcher(Database.literal(text));
        return special.find()
                ? "E"
                        + special.replaceAll(found -> found.group().equals("\\")
                                ? "\\\\\\\\"
                                : "\\\\x"
                                        + HexFormat.of().toHexDigits((byte)
                                                found.group().charAt(0)))
                : Database.literal(text);
    }

    private static String join(List<UndoTable> tables, Function<UndoTable, String> sql, String separator) {
        return tables.stream().map(sql).collect(Collectors.joining(separator));
    }
}
