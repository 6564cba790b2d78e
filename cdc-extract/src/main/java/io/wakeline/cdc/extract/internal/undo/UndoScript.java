package io.wakeline.cdc.extract.internal.undo;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.UndoDialect;
import io.wakeline.cdc.spi.UndoTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes an undo script: a header, the temporary tables with their rows, and the dialect's statements that apply them. */
public final class UndoScript {
    /** Keeps an insert well below MySQL's smallest usual {@code max_allowed_packet}. */
    private static final int BATCH_CHARS = 256 << 10;

    private static final String HEADER = """
            -- Reverses transaction %s, committed at %s as the source's %s.
            -- It changes nothing if one of these rows has changed since. It does not restore tables that are not captured.
            -- Each wakeline_old table has rows as they were, and its wakeline_new table as the transaction left them.
            """;

    private final UndoDialect dialect;
    private final Appendable out;
    private final Set<Temporary> pending = new LinkedHashSet<>();
    private long pendingChars;

    /** A temporary table, and the rows of its next insert. */
    private static final class Temporary {
        final TableName name;
        StringBuilder values = new StringBuilder();
        long rows;

        Temporary(TableName name) {
            this.name = name;
        }
    }

    private record Pair(TableSchema schema, Temporary oldRows, Temporary newRows) {}

    public UndoScript(UndoDialect dialect, Appendable out) {
        this.dialect = dialect;
        this.out = out;
    }

    public void write(UndoRows rows) throws IOException {
        Change first = rows.finish();
        out.append(HEADER.formatted(
                        first.transaction(), first.committedAt(), first.source().id()))
                .append(dialect.begin());
        Map<TableName, Pair> tables = new LinkedHashMap<>();
        for (TableSchema schema : rows.schemas()) {
            int number = tables.size() + 1;
            tables.put(
                    schema.table(),
                    new Pair(
                            schema,
                            create("wakeline_old_" + number, schema),
                            create("wakeline_new_" + number, schema)));
        }
        try {
            rows.forEach((before, after) -> add(
                    requireNonNull(tables.get(requireNonNull(before == null ? after : before)
                            .schema()
                            .table())),
                    before,
                    after));
            flush();
        } catch (UncheckedIOException failure) {
            throw requireNonNull(failure.getCause());
        }
        List<UndoTable> changed = tables.values().stream()
                .filter(table -> table.oldRows.rows + table.newRows.rows > 0)
                .map(table -> new UndoTable(
                        table.schema, table.oldRows.name, table.newRows.name, table.oldRows.rows, table.newRows.rows))
                .toList();
        if (changed.isEmpty()) {
            out.append("-- The transaction left every row as it was.\nROLLBACK;\n");
        } else {
            dialect.apply(changed, out);
        }
    }

    private Temporary create(String name, TableSchema schema) throws IOException {
        TableName temporary = new TableName(dialect.temporarySchema(schema.table()), name);
        out.append(dialect.createTemporary(temporary, schema));
        return new Temporary(temporary);
    }

    /** New rows are numbered from 1. An old row takes the number of the new row that it updates, or one that no new row has. */
    private void add(Pair table, @Nullable Row before, @Nullable Row after) {
        if (after != null) {
            add(table.newRows, table.newRows.rows + 1, after);
        }
        if (before != null) {
            add(table.oldRows, after == null ? -1 - table.oldRows.rows : table.newRows.rows, before);
        }
    }

    private void add(Temporary table, long number, Row row) {
        StringBuilder values = table.values;
        int start = values.length();
        values.append(start == 0 ? "\n  (" : ",\n  (").append(number);
        for (Cell cell : row) {
            values.append(", ").append(cell.hasValue() ? dialect.literal(cell) : "NULL");
        }
        pendingChars += values.append(')').length() - start;
        table.rows++;
        pending.add(table);
        if (pendingChars >= BATCH_CHARS) {
            flush();
        }
    }

    private void flush() {
        try {
            for (Temporary table : pending) {
                out.append("INSERT INTO ")
                        .append(dialect.quote(table.name))
                        .append(" VALUES")
                        .append(table.values)
                        .append(";\n");
                table.values = new StringBuilder();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        pending.clear();
        pendingChars = 0;
    }
}
