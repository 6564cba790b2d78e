package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/** Reads one table's rows with {@code COPY}, in the same text and the same columns as the stream. */
final class CopyReader {

    private final Database database;
    private final Database.Call<byte @Nullable []> receive;
    /** Null for a column that is not sent. */
    private final TextForms.@Nullable Parser[] parsers;

    private final RowBuilder builder;

    /** The text is the query from its FROM on. */
    CopyReader(Database database, TableSchema schema, String from) {
        this.database = database;
        this.parsers = schema.columns().stream()
                .map(column -> column.sent() ? TextForms.parserOf(column.type()) : null)
                .toArray(TextForms.Parser[]::new);
        this.builder = new RowBuilder(schema);
        String list = schema.columns().stream()
                .filter(Column::sent)
                .map(column -> Database.quote(column.name()))
                .collect(Collectors.joining(", "));
        String sql = "copy (select " + list + " " + from + ") to stdout";
        CopyOut copy = database.call(() -> database.copies().copyOut(sql));
        this.receive = copy::readFromCopy;
    }

    /** A partitioned table has its rows in its partitions; any other table's heirs are tables of their own. */
    static String rowsOf(TableName table, boolean partitioned) {
        return (partitioned ? "" : "only ") + Database.quote(table);
    }

    /** Null at the end. */
    @Nullable
    Row next() {
        byte[] line = database.call(receive);
        return line == null ? null : parse(line);
    }

    /** Passes over the rest, if that is no more than this many bytes. If it is, the connection can only be closed. */
    boolean skipRest(long bytes) {
        for (long skipped = 0; skipped <= bytes; ) {
            byte[] line = database.call(receive);
            if (line == null) {
                return true;
            }
            skipped += line.length;
        }
        return false;
    }

    /** Cells end at a tab or the final line feed, which are escaped inside them. */
    private Row parse(byte[] line) {
        int at = 0;
        for (TextForms.Parser parser : parsers) {
            if (parser == null) {
                builder.addAbsent();
            } else if (line[at] == '\\' && line[at + 1] == 'N') {
                builder.addNull();
                at += 3;
            } else {
                int start = at;
                while (line[at] != '\t' && line[at] != '\n' && line[at] != '\\') {
                    at++;
                }
                int end = at;
                for (; line[at] != '\t' && line[at] != '\n'; at++) {
                    line[end++] = line[at] == '\\' ? unescape(line[++at]) : line[at];
                }
                parser.add(line, start, end, builder);
                at++;
            }
        }
        return builder.build();
    }

    private static byte unescape(byte letter) {
        return switch (letter) {
            case 'b' -> '\b';
            case 'f' -> '\f';
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            case 'v' -> 0x0b;
            default -> letter;
        };
    }
}
