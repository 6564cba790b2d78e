package io.wakeline.cdc.postgres;

import com.google.common.base.Utf8;
import com.google.common.collect.Sets;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.Survey;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns logical messages that have a configured prefix into rows of {@code wakeline.messages}. */
final class Messages {
    static final TableName TABLE = new TableName("wakeline", "messages");

    private static final Logger LOG = LoggerFactory.getLogger(Messages.class);
    private static final TableSchema SCHEMA = TableSchema.builder(TABLE)
            .column("prefix", ValueKind.TEXT)
            .column("content", ValueKind.TEXT)
            .column("bytes", ValueKind.BYTES)
            .build();

    private final Set<String> prefixes;
    private final boolean inUtf8;
    private final Set<String> warned = new HashSet<>();

    Messages(Set<String> prefixes, Database database) {
        this.prefixes = prefixes;
        this.inUtf8 = prefixes.isEmpty()
                || database.queryOne("select getdatabaseencoding() in ('UTF8', 'SQL_ASCII')", row -> row.getBoolean(1));
    }

    /** Adds {@code wakeline.messages} to a survey's tables. */
    Survey addTo(Survey survey, Predicate<TableName> wanted) {
        if (prefixes.isEmpty() || !wanted.test(TABLE)) {
            return survey;
        }
        List<Problem> problems = new ArrayList<>(survey.problems());
        List<TableSchema> tables = new ArrayList<>(survey.tables());
        if (tables.removeIf(table -> table.table().equals(TABLE))) {
            problems.add(Problem.of("The database has a table " + TABLE
                    + ", but logical messages are captured under that name. Rename the table"));
        }
        tables.add(SCHEMA);
        return new Survey(
                problems, tables, survey.refusals(), survey.omissions(), survey.origins(), survey.fingerprint());
    }

    /** Returns the tables without the virtual {@code wakeline.messages}. */
    Set<TableName> realOnes(Set<TableName> tables) {
        return prefixes.isEmpty() ? tables : Sets.difference(tables, Set.of(TABLE));
    }

    /** The server does not say whether a message is text, and sends text in the database's own encoding. */
    void write(String prefix, ByteReader in, ChangeWriter out) {
        if (prefixes.contains(prefix)) {
            int length = in.readInt();
            int start = in.skip(length);
            byte[] bytes = in.array();
            boolean isText =
                    IntStream.range(start, start + length).allMatch(at -> inUtf8 ? bytes[at] != 0 : bytes[at] > 0)
                            && Utf8.isWellFormed(bytes, start, length);
            RowBuilder row = new RowBuilder(SCHEMA).addText(prefix);
            out.insert((isText
                            ? row.addBytes(bytes, start, length).addNull()
                            : row.addNull().addBytes(bytes, start, length))
                    .build());
        }
    }

    /** Skips a non-transactional message, which the server sends even if its sender rolls back. */
    void skip(ByteReader in) {
        in.skip(1 + Long.BYTES);
        String prefix = PgOutput.readString(in);
        if (prefixes.contains(prefix) && warned.add(prefix)) {
            LOG.warn(
                    "A message with the prefix {} is not transactional, so it is not captured. Pass true as the first argument of pg_logical_emit_message",
                    prefix);
        }
    }
}
