package io.wakeline.cdc.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.file.FileFormat;
import io.wakeline.cdc.spi.io.ByteWriter;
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
        return (change, out) -> {
            StringBuilder line = new StringBuilder(256);
            line.append(change.position())
                    .append(',')
                    .append(change.transaction())
                    .append(',')
                    .append(change.committedAt())
                    .append(',')
                    .append(change.operation());
            append(change.row(), line);
            append(change.operation() == Operation.UPDATE ? change.before() : none, line);
            out.write(line.append("\r\n").toString().getBytes(UTF_8));
        };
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
