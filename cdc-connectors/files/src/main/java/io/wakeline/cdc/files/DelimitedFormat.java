package io.wakeline.cdc.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.bytes.Escapes;
import io.wakeline.cdc.spi.LostName;
import io.wakeline.cdc.spi.file.FileFormat;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * CSV, as in RFC 4180. A line has the position, transaction, commit time and operation; then the row; then, for an
 * update, the old row.
 *
 * <p>A value is always quoted, and NULL is an empty field with no quotes. Many readers ignore quotes, and none could
 * tell NULL from a cell that is not present. So each row image also has an indicator field, with one letter per cell: V
 * (value), N (NULL) or - (not present). When a column is renamed or dropped, the second indicator field holds its old
 * name, and the first has R for the renamed column.
 */
final class DelimitedFormat implements FileFormat {
    private static final Escapes QUOTES = Escapes.of(character -> character == '"' ? "\"\"" : null);

    private final CommitTimes times = new CommitTimes();

    @Override
    public String extension() {
        return "dat";
    }

    @Override
    public boolean reportsLostNames() {
        return true;
    }

    @Override
    public Layout start(TableSchema schema, ByteWriter header) {
        StringJoiner heading = new StringJoiner(
                ",", "wakeline_position,wakeline_transaction,wakeline_committed_at,wakeline_op,", "\r\n");
        for (String prefix : List.of("", "before_")) {
            heading.add("wakeline_" + prefix + "cells");
            schema.columns()
                    .forEach(column ->
                            heading.add(quoted(prefix.isEmpty() ? column.name() : "wakeline_before." + column.name())));
        }
        header.write(heading.toString().getBytes(UTF_8));
        Row none = Row.empty(schema);
        return new Layout() {
            @Override
            public void encode(Change change, ByteWriter out) {
                Row before = change.operation() == Operation.UPDATE ? change.before() : none;
                write(change, change.operation().toString(), change.row(), before, out);
            }

            @Override
            public void lostName(LogEntry first, LostName lost, ByteWriter out) {
                String noCells = ",".repeat(schema.columns().size());
                String letters = schema.columns().stream()
                        .map(column -> lost.renamedTo().equals(Optional.of(column.name())) ? "R" : "-")
                        .collect(Collectors.joining());
                begin(first, TableNotice.BACKFILL, out);
                out.write(("," + letters + noCells + "," + quoted(lost.column()) + noCells + "\r\n").getBytes(UTF_8));
            }

            @Override
            public void backfill(TableNotice notice, ByteWriter out) {
                write(notice, TableNotice.BACKFILL, notice.backfill(), none, out);
            }
        };
    }

    private void write(LogEntry entry, String operation, Row row, Row before, ByteWriter out) {
        begin(entry, operation, out);
        write(row, out);
        write(before, out);
        out.writeAscii("\r\n");
    }

    private void begin(LogEntry entry, String operation, ByteWriter out) {
        entry.position().writeToken(out);
        out.write(',');
        out.writeDigits(entry.transaction());
        out.write(',');
        times.write(entry, out);
        out.write(',');
        out.writeAscii(operation);
    }

    private static void write(Row row, ByteWriter out) {
        out.write(',');
        for (Cell cell : row) {
            out.write(cell.hasValue() ? 'V' : cell.isNull() ? 'N' : '-');
        }
        for (Cell cell : row) {
            out.write(',');
            if (cell.hasValue()) {
                out.write('"');
                int start = out.size();
                cell.writeText(out);
                QUOTES.apply(out, start);
                out.write('"');
            }
        }
    }

    private static String quoted(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }
}
