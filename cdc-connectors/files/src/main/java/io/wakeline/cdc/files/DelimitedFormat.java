package io.wakeline.cdc.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.file.FileFormat;
import java.util.List;
import java.util.StringJoiner;

/**
 * RFC 4180: position, transaction, commit time and operation; then the row; then, for an update, the old row.
 *
 * <p>A value is always quoted, and NULL is an empty field with no quotes. Many readers cannot see quotes, and none could
 * tell NULL from a cell that is not present, so each image also has a field with a letter for each cell: V, N or -.
 */
final class DelimitedFormat implements FileFormat {
    @Override
    public String extension() {
        return "dat";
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
            public void backfill(TableNotice notice, ByteWriter out) {
                write(notice, TableNotice.BACKFILL, notice.backfill(), none, out);
            }
        };
    }

    private static void write(LogEntry entry, String operation, Row row, Row before, ByteWriter out) {
        StringBuilder line = new StringBuilder(256);
        line.append(entry.position())
                .append(',')
                .append(entry.transaction())
                .append(',')
                .append(entry.committedAt())
                .append(',')
                .append(operation);
        append(row, line);
        append(before, line);
        out.write(line.append("\r\n").toString().getBytes(UTF_8));
    }

    private static void append(Row row, StringBuilder line) {
        line.append(',');
        row.forEach(cell -> line.append(cell.hasValue() ? 'V' : cell.isNull() ? 'N' : '-'));
        row.forEach(cell -> line.append(',').append(cell.hasValue() ? quoted(cell.asText()) : ""));
    }

    private static String quoted(String text) {
        return '"' + text.replace("\"", "\"\"") + '"';
    }
}
