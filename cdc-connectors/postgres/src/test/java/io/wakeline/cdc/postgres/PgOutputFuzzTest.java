package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import com.google.common.reflect.Reflection;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.testing.Fuzzer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Decodes mutated messages for the tables of a real catalog. */
@Tag("slow")
class PgOutputFuzzTest {
    private static final String BARRIER = "barrier";
    private static final LogId LOG = new LogId(1);
    private static final TableName KEYED = new TableName("public", "keyed");
    private static final TableName WHOLE = new TableName("public", "whole");
    private static final String TABLES = """
            create type mood as enum ('sad', 'glad');
            create table keyed (id int primary key, t text not null, n numeric, f float8, b bytea, u uuid, d date,
                c time, z timestamptz, y bool, m mood, o money, a int[], g int generated always as (id * 2) stored);
            create table whole (id bigint, r real, s timestamp);
            alter table whole replica identity full""";

    private static TestDatabase database;
    private static Decoder decoder;

    @BeforeAll
    static void createTables() {
        database = TestServer.shared().newDatabase();
        database.run(TABLES);
        decoder = new Decoder(database.url());
    }

    @AfterAll
    static void dropTables() {
        decoder.database.close();
        database.close();
    }

    @Test
    void anyMessagesAreDecodedOrRefused(@TempDir Path folder) throws Exception {
        byte[] row = tuple(
                "1",
                Fuzzer.VALUE,
                "12345678901234567890.5",
                "1.5",
                "\\x00ff",
                "3e11fa47-71ca-11e1-9e33-c80aa9429562",
                "2026-01-05",
                "10:00:00.5",
                "2026-01-05 10:00:00+00",
                "t",
                "glad",
                "$1.00",
                "{1}");
        byte[] other = tuple("2", null, "2026-01-05 10:00:00 BC");
        byte[] rows = Fuzzer.join(
                relation(KEYED).toMessage(),
                change('I', KEYED, "N", row),
                change('U', KEYED, "K", row, ascii("N"), row),
                change('D', KEYED, "K", row));
        assertThat(decoder.decode(rows)).containsExactly("insert", "update", "delete");
        Files.writeString(folder.resolve("url"), database.url());
        Fuzzer.run(
                Target.class,
                folder,
                10_000,
                List.of(
                        rows,
                        Fuzzer.join(relation(WHOLE).toMessage(), change('U', WHOLE, "O", other, ascii("N"), other)),
                        Fuzzer.join(relation(WHOLE).toMessage(), Bytes.concat(ascii("T\0\0\0\1\0"), oidOf(WHOLE))),
                        Fuzzer.join(
                                Bytes.concat(ascii("-"), relation(WHOLE).toMessage()), change('I', WHOLE, "N", other)),
                        Fuzzer.join(
                                message(BARRIER, "7"),
                                message(PgOutput.markerPrefix(BARRIER), "8"),
                                message("outbox", Fuzzer.VALUE)),
                        Fuzzer.join(
                                message(Slot.nameOf(LOG) + "_early", "Y"),
                                Bytes.concat(ascii("+"), message("outbox", "")))),
                Fuzzer.VALUE,
                "infinity",
                "NaN",
                "e999999999");
    }

    static List<byte[]> malformed() {
        return List.of(
                ascii("R\0\0"),
                ascii("-R\0\0"),
                ascii("+M"),
                ascii("I\0\0\0\0N"),
                change('I', KEYED, "N"),
                Fuzzer.join(relation(KEYED).toMessage(), change('D', KEYED, "N")));
    }

    @ParameterizedTest
    @MethodSource("malformed")
    void aMalformedMessageIsRefused(byte[] messages) {
        assertThatThrownBy(() -> decoder.decode(messages))
                .isInstanceOf(WakelineException.class)
                .hasMessageContaining("not in pgoutput's format");
    }

    /** Any role can send a message, and one that reads the stream knows the prefix. */
    @Test
    void aBarrierThatIsNoNumberIsPassedOver() {
        assertThat(decoder.decode(message(BARRIER, Fuzzer.VALUE))).isEmpty();
    }

    private static Relation relation(TableName table) {
        return Relation.of(decoder.catalog.view().tables().get(table).shape());
    }

    private static byte[] oidOf(TableName table) {
        return Ints.toByteArray((int) relation(table).oid());
    }

    private static byte[] change(char type, TableName table, String tag, byte[]... rest) {
        return Bytes.concat(new byte[] {(byte) type}, oidOf(table), ascii(tag), Bytes.concat(rest));
    }

    private static byte[] tuple(String... cells) {
        ByteWriter out = new ByteWriter();
        Relation.writeCount(cells.length, out);
        for (String cell : cells) {
            out.write(cell == null ? ascii("n") : Bytes.concat(ascii("t"), sized(cell)));
        }
        return out.toByteArray();
    }

    private static byte[] message(String prefix, String content) {
        return Bytes.concat(ascii("M\1"), new byte[Long.BYTES], ascii(prefix + '\0'), sized(content));
    }

    private static byte[] sized(String text) {
        return Bytes.concat(Ints.toByteArray(text.length()), ascii(text));
    }

    private static byte[] ascii(String text) {
        return text.getBytes(US_ASCII);
    }

    /** Decodes each input as the first transaction of a new stream. */
    private static final class Decoder {
        private final Database database;
        private final LiveCatalog catalog;
        private final Messages messages;

        Decoder(String url) {
            Properties properties = org.postgresql.Driver.parseURL(url + "?user=postgres", null);
            database = new Connections(new SourceSettings(
                            url, properties, null, null, false, false, Set.of(), Duration.ofMinutes(1), null))
                    .connect();
            catalog = new LiveCatalog(database, "none");
            catalog.survey(
                    table -> table.schema().equals("public"),
                    table -> false,
                    new Publication.Facts(0, true, true, false));
            messages = new Messages(Set.of("outbox"), database);
        }

        /** Returns the calls of the writer. A message after "-" is of a transaction that the log has, and one after "+" of none. */
        List<String> decode(byte[] input) {
            List<String> calls = new ArrayList<>();
            ChangeWriter out = Reflection.newProxy(ChangeWriter.class, (proxy, method, arguments) -> {
                calls.add(method.getName());
                return null;
            });
            TableTracker tracker = new TableTracker(
                    catalog,
                    new KnownTables(
                            database, new SourceState(new ServerHistory("", 1), 0, Map.of(), Map.of(), Map.of())),
                    table -> Optional.empty());
            tracker.settle(Set.of(KEYED, WHOLE));
            PgOutput output = new PgOutput(
                    tracker, messages, new EarlyEvents(database, catalog, LOG), new PartitionMoves(database), BARRIER);
            // Its id is later than that of the transaction which made the enum's labels.
            output.begin(1, 1 << 30);
            for (byte[] message : Fuzzer.split(input)) {
                ByteReader in = new ByteReader(message);
                int type = in.readByte();
                if (type == '-' && in.remaining() > 0) {
                    output.skip(in.readByte(), in);
                } else if (type == '+' && in.remaining() > 0) {
                    in.skip(1);
                    output.outsideTransaction(in);
                } else {
                    output.decode(type, in, out);
                }
            }
            output.end(out);
            return calls;
        }
    }

    public static final class Target {
        private static Decoder ofChild;

        private Target() {}

        public static void fuzzerInitialize() throws IOException {
            ofChild = new Decoder(Files.readString(Path.of("url")));
        }

        public static void fuzzerTestOneInput(byte[] input) {
            try {
                ofChild.decode(input);
            } catch (WakelineException refusal) {
                Fuzzer.requireNoValue(refusal);
            }
        }
    }
}
