package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.PostgresText;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyOut;

/** Reads one table's rows with {@code COPY}, in the same columns as the stream. */
final class CopyReader {

    /** The signature and two empty fields, in front of the first row. */
    private static final int FIRST_HEADER = 19;

    /** How the server sends the values. */
    enum Form {
        /** The stream's format. A value of an unexpected type is never misread. */
        TEXT,
        /** For a table that is locked, and known to have this schema. */
        BINARY;

        Optional<PostgresText.Parser> binaryParser(Column column) {
            return this == BINARY ? BinaryForms.parserOf(column.type()) : Optional.empty();
        }
    }

    private final Database database;
    private final Database.Call<byte @Nullable []> receive;
    /** Null for a column that is not sent. */
    private final PostgresText.@Nullable Parser[] parsers;

    private final RowBuilder builder;
    private int header = FIRST_HEADER;

    /** {@code from} is the rest of the query, starting with its FROM. */
    CopyReader(Database database, TableSchema schema, Form form, String from) {
        this.database = database;
        this.parsers = schema.columns().stream()
                .map(column -> column.sent()
                        ? form.binaryParser(column).orElseGet(() -> PgTypes.parserOf(column.type()))
                        : null)
                .toArray(PostgresText.Parser[]::new);
        this.builder = new RowBuilder(schema);
        String list = schema.columns().stream()
                .filter(Column::sent)
                .map(column -> form.binaryParser(column).isPresent() ? Database.quote(column.name()) : asText(column))
                .collect(Collectors.joining(", "));
        String sql = "copy (select " + list + " " + from + ") to stdout (format binary)";
        CopyOut copy = database.call(() -> database.copies().copyOut(sql));
        this.receive = copy::readFromCopy;
    }

    /**
     * The table for a FROM clause. It includes partitions, but not inheriting tables, which are captured separately.
     */
    static String rowsOf(TableName table, boolean partitioned) {
        return (partitioned ? "" : "only ") + Database.quote(table);
    }

    /** Null at the end. */
    @Nullable
    Row next() {
        for (byte[] message = database.call(receive); message != null; message = database.call(receive)) {
            int start = header;
            header = 0;
            if (BinaryForms.shortAt(message, start) >= 0) {
                return parse(message, start + 2);
            }
        }
        return null;
    }

    /** Skips the remaining rows. Returns false if they exceed this many bytes; the connection must then be closed. */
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

    /** Each cell follows its length, which is -1 for NULL. */
    private Row parse(byte[] message, int start) {
        int at = start;
        for (PostgresText.Parser parser : parsers) {
            if (parser == null) {
                builder.addAbsent();
                continue;
            }
            int length = ByteReader.intAt(message, at);
            at += 4;
            if (length < 0) {
                builder.addNull();
            } else {
                parser.add(message, at, at + length, builder);
                at += length;
            }
        }
        return builder.build();
    }

    /** Only {@code format} prints every type as the stream does. IS NULL would also hold for a composite of NULLs. */
    private static String asText(Column column) {
        String name = Database.quote(column.name());
        return "case when num_nonnulls(" + name + ") = 1 then format('%s', " + name + ") end";
    }
}
