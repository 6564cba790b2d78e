package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import com.google.common.primitives.Bytes;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.testing.Fuzzer;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Reads mutated events of the binary log. Each is its type and its body here, and the type 0 is followed by a whole event. */
class EventsFuzzTest {
    private static final String SERVER = "3e11fa4771ca11e19e33c80aa9429562";
    private static final String TABLE_ID = "010000000000 0100";
    private static final String VALUE = sized(text(Fuzzer.VALUE));

    /** Its value is {"a": [1, true], "b": "x"}. */
    private static final String DOCUMENT =
            "00 0200 2000 1200 0100 1300 0100 021400 0c1e00 61 62 0200 0a00 050100 040100 0178";

    private static final byte[] JSON_MAP = map("f5", "04", 1, "");
    private static final byte[] NUMBERS_MAP =
            map("01 03 08 04 05 f6 f6 10", "04 08 0502 1e0a 0101", 8, "01 01 40 08 01 00");
    private static final String NUMBERS =
            "00 7f 01000000 0200000000000000 0000803f 000000000000f03f 800132 8000000001000000020000000304 0101";
    private static final byte[] TIMES_MAP = map("0a 13 12 11 0d 07 0b 0c", "03 06 00", 8, "01 01 00");
    private static final String TIMES =
            "00 25d40f 80a0000001 99b8ca0000000001 60000000 7e 00000060 a08601 a0a5a92d6d120000";
    private static final byte[] STRINGS_MAP = map(
            "0f fe fc fe fe 8d fe",
            "0a00 fe04 02 f701 f801 0a00 fe04",
            7,
            "03 05 2d 3f 23 2d 3c 0a 01 2d 06 05 02 0161 0162 05 05 02 0178 0179 09 02 00 03");
    private static final String STRINGS =
            "00" + VALUE + "02 0102 0200 0061 02 03" + sized(zlib(text("aaaa"))) + "04 00000061";

    @Test
    @Tag("slow")
    void anyEventsAreReadOrRefused(@TempDir Path folder) throws Exception {
        String inner = hex(whole(NUMBERS_MAP)) + hex(whole(inserts(8, NUMBERS)));
        String diffs = "00" + sized(text("$.a[last]")) + sized("0b 000000000000f03f") + "01" + sized(text("$.\"c\""))
                + sized("0c" + VALUE) + "02" + sized(text("$.b"));
        List<byte[]> withRows = List.of(
                Fuzzer.join(NUMBERS_MAP, inserts(8, NUMBERS), event(24, TABLE_ID + "08 01 ff 0001" + NUMBERS)),
                Fuzzer.join(TIMES_MAP, event(25, TABLE_ID + "08 ff" + TIMES)),
                Fuzzer.join(STRINGS_MAP, inserts(7, STRINGS), event(166, TABLE_ID + "07 7f" + zlib(STRINGS))),
                json(DOCUMENT),
                json("03 01000000 0d000000 07 01000000"),
                json("0f f6 05 0502800132"),
                json("0f 0c 08 0000000000cab819"),
                Fuzzer.join(
                        JSON_MAP, event(39, TABLE_ID + "0200 01 01 01" + jsonRow(DOCUMENT) + "01 01" + jsonRow(diffs))),
                event(40, "02 03 fcff00 00" + inner),
                event(40, "02 01 00 00" + hex(Zstd.compress(bytes(inner)))));
        withRows.forEach(
                seed -> assertThat(new Reader().read(seed)).as(hex(seed)).isPositive());
        byte[] begin = query("BEGIN");
        List<byte[]> others = List.of(
                Fuzzer.join(
                        event(
                                33,
                                "00" + SERVER + "0100000000000000 02" + "00".repeat(16)
                                        + "01000000000080 01000000000000"),
                        begin,
                        event(16, "00")),
                Fuzzer.join(
                        event(42, "02 00 00 00 00 02" + "02".repeat(16) + "04 04 06 02 61 0c 02"),
                        query("SAVEPOINT `a`"),
                        query("ROLLBACK TO `a`")),
                Fuzzer.join(
                        event(162, "0100000000000000 00000000 81 01000000 01 00 61"),
                        query("XA COMMIT X'61',X'',1"),
                        event(38, "00")),
                Fuzzer.join(event(15, "0400 00 00000000"), begin),
                Bytes.concat(new byte[1], whole(begin)),
                event(
                        35,
                        hex(((IntervalGtids) IntervalGtids.parse("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:tag:7"))
                                .encode())),
                event(163, "01000000 00000000 01000000 0500000000000000"));
        others.forEach(seed -> assertThat(new Reader().read(seed)).isZero());
        Fuzzer.run(
                Target.class,
                folder,
                40_000,
                Stream.concat(withRows.stream(), others.stream()).toList(),
                Fuzzer.VALUE);
    }

    @Test
    @Tag("slow")
    void anyTextOfGtidsIsReadOrRefused(@TempDir Path folder) throws Exception {
        Fuzzer.run(
                GtidsTarget.class,
                folder,
                30_000,
                Fuzzer.texts(
                        "0-1-5, 7-2-18446744073709551615", "3E11FA47-71ca-11e1-9e33-c80aa9429562:1-5:7:tag:1-2,\n"),
                "9223372036854775807");
    }

    static Stream<Named<byte[]>> malformed() {
        // Both elements of each array are the next array, so 40 of them hold 2^40 values.
        String shared = "02" + "0200 0000 020a00 020a00".repeat(40) + "0000 0400";
        return Stream.of(
                Named.of("shorter than a header", event(0, "00")),
                Named.of("cut short", event(19, TABLE_ID + "05 61")),
                Named.of("a count beyond an int", event(19, TABLE_ID + "0000 0000 fe ffffffffff000000")),
                Named.of("fewer names than columns", event(19, TABLE_ID + "0000 0000 02 0101 00 00 04 02 0161")),
                Named.of("a key that is no column", map("01", "", 1, "01 01 00 08 01 05")),
                Named.of("no signs", map("01", "", 1, "")),
                Named.of("rows of no columns", Fuzzer.join(NUMBERS_MAP, event(23, TABLE_ID + "08 00 00"))),
                Named.of("a label that is not listed", Fuzzer.join(STRINGS_MAP, inserts(7, "77 09"))),
                Named.of("no character of UTF-32", Fuzzer.join(STRINGS_MAP, inserts(7, "3f 04 7fffffff"))),
                Named.of("2 GB in zlib", Fuzzer.join(NUMBERS_MAP, event(166, TABLE_ID + "08 ff 84 7fffffff 00"))),
                Named.of("2 GB in a payload", event(40, "00 00000000 1e 01000000 ffffff7f 00000000 0000")),
                Named.of("an array that holds itself", json("02 0100 0700 020000")),
                Named.of("arrays that share their elements", json(shared)),
                Named.of("arrays 30,000 deep", json("02" + "0100 0000 020700".repeat(30_000) + "0000 0400")),
                Named.of("NaN in JSON", json("0b 000000000000f87f")),
                Named.of(
                        "a diff of what is not there",
                        Fuzzer.join(
                                JSON_MAP,
                                event(
                                        39,
                                        TABLE_ID + "0200 01 01 01" + jsonRow(DOCUMENT) + "01 01"
                                                + jsonRow("02" + sized(text("$.b.c")))))),
                Named.of(
                        "an interval that ends before it starts",
                        event(35, "0100000000000000" + SERVER + "0100000000000000 0500000000000000 0100000000000000")));
    }

    @ParameterizedTest
    @MethodSource("malformed")
    void aMalformedEventIsRefused(byte[] events) {
        assertThatThrownBy(() -> new Reader().read(events))
                .isInstanceOf(WakelineException.class)
                .hasMessageContaining("malformed");
    }

    @Test
    @Tag("slow")
    void theLimitsLetThroughTheDeepestAndDensestValuesOfARealServer(@TempDir Path directory) {
        Maria database = new Maria(TestMariaDb.sharedMySql("8.4"));
        database.run("create table t (id int primary key, j json)");
        Captured log = database.capture(directory, "t").catchUp();
        database.run(
                "set binlog_transaction_compression = on, binlog_row_value_options = partial_json",
                "insert into t values (1, concat(repeat('[', 99), '1', repeat(']', 99))), (2, '{\"\": [[], {}, \"\", 1]}'),"
                        + " (3, json_array(repeat('x', 3000000), 1.50, now()))",
                "update t set j = json_replace(j, concat('$', repeat('[0]', 99)), 2) where id = 1");
        assertThat(log.catchUp().changes().stream()
                        .skip(1)
                        .map(change -> change.after().cell("j").asText()))
                .containsExactlyInAnyOrderElementsOf(database.rows("select j from t"));
    }

    @Test
    void aSequenceNumberOfMariaDbHas64Bits() {
        Gtids last = DomainGtids.parse("0-1-18446744073709551615");
        assertThat(last).hasToString("0-1-18446744073709551615");
        assertThat(last.contains(new Gtid("0", 1, 5))).isTrue();
    }

    private static byte[] map(String types, String metadata, int columns, String fields) {
        String names = IntStream.range(0, columns)
                .mapToObj(index -> sized(text("c" + index)))
                .collect(Collectors.joining());
        return event(
                19, TABLE_ID + "0164 00 0174 00" + sized(types) + sized(metadata) + "ff 04" + sized(names) + fields);
    }

    private static byte[] inserts(int columns, String rows) {
        return event(30, TABLE_ID + "0200 0" + columns + "ff" + rows);
    }

    private static byte[] json(String document) {
        return Fuzzer.join(JSON_MAP, inserts(1, jsonRow(document)));
    }

    private static String jsonRow(String value) {
        return "00" + HexFormat.of().toHexDigits(Integer.reverseBytes(bytes(value).length)) + value;
    }

    private static byte[] query(String sql) {
        return event(2, "00".repeat(8) + "01 0000 1000 01 0000400000000000 04 2d002d002d00 64 00" + text(sql));
    }

    private static String zlib(String plain) {
        Deflater deflater = new Deflater();
        deflater.setInput(bytes(plain));
        deflater.finish();
        byte[] packed = new byte[200];
        int length = deflater.deflate(packed);
        deflater.end();
        return "81" + sized(plain).substring(0, 2) + hex(Arrays.copyOf(packed, length));
    }

    private static byte[] event(int type, String body) {
        return Bytes.concat(new byte[] {(byte) type}, bytes(body));
    }

    private static byte[] whole(byte[] event) {
        int size = Event.HEADER_SIZE + event.length - 1;
        return ByteBuffer.allocate(size)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(4, event[0])
                .putInt(9, size)
                .put(Event.HEADER_SIZE, event, 1, event.length - 1)
                .array();
    }

    private static String sized(String hex) {
        return HexFormat.of().toHexDigits((byte) bytes(hex).length) + hex;
    }

    private static String text(String text) {
        return hex(text.getBytes(UTF_8));
    }

    private static String hex(byte[] bytes) {
        return HexFormat.of().formatHex(bytes);
    }

    private static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex.replace(" ", ""));
    }

    /** Calls each parser as the stream does, for a table that is known only by its map. */
    private static final class Reader implements RowsDecoder.Changes {
        private static final Map<Integer, String> CHARSETS = Map.of(63, Charsets.BINARY, 35, "ucs2", 60, "utf32");

        private final Charsets charsets = new Charsets(() -> {
            throw new WakelineException("There is no server to ask");
        });
        private final List<String> names = new ArrayList<>();
        private Group group =
                new Group(new GroupStart(Gtid.ANONYMOUS, Instant.EPOCH, GroupStart.Form.STATEMENT, ""), 0);
        private RowsDecoder rows;
        private int changes;

        /** Returns the number of changes. */
        int read(byte[] input) {
            try (EventDecoder decoder = new EventDecoder()) {
                for (byte[] part : Fuzzer.split(input)) {
                    byte[] bytes = part[0] == 0 ? Arrays.copyOfRange(part, 1, part.length) : whole(part);
                    for (Event event = decoder.decode(bytes); event != null; event = decoder.inner()) {
                        take(event);
                    }
                }
            }
            return changes;
        }

        private void take(Event event) {
            switch (event.kind()) {
                case GTID -> {
                    group = new Group(GroupStart.of(event), 0);
                    Gtid gtid = group.start().gtid();
                    requireReadsBack((gtid.origin() < 0 ? IntervalGtids.parse("") : DomainGtids.parse("")).with(gtid));
                }
                case EARLIER_GTIDS ->
                    requireReadsBack(
                            event.type() == 35 ? IntervalGtids.read(event.body()) : DomainGtids.read(event.body()));
                case TABLE_MAP -> map(event);
                case INSERTS, UPDATES, DELETES ->
                    Optional.ofNullable(rows).ifPresent(known -> known.decode(event, this));
                default -> group.add(event, charsets);
            }
        }

        private void map(Event event) {
            Wire in = event.body();
            in.skip(8);
            names.add(TableMap.nameOf(new Wire(in.array(), in.skip(0), in.array().length))
                    .toString());
            rows = null;
            TableMap map;
            try {
                map = new TableMap(in);
            } catch (IllegalArgumentException unknownType) {
                return;
            }
            names.addAll(map.names());
            if (!map.names().isEmpty()) {
                TableSpec table = map.describe(Flavor.MYSQL, id -> CHARSETS.getOrDefault(id, "utf8mb4"));
                rows = new RowsDecoder(map, table, charsets, KeyLiterals.Recorder.NONE);
            }
        }

        @Override
        public void lacksColumns() {}

        @Override
        public void add(Row before, Row after) {
            changes++;
            Stream.of(before, after).filter(Objects::nonNull).forEach(Captured::text);
        }
    }

    /** A position is stored as text. */
    private static void requireReadsBack(Gtids gtids) {
        String text = gtids.toString();
        assertThat(gtids instanceof IntervalGtids ? IntervalGtids.parse(text) : DomainGtids.parse(text))
                .isEqualTo(gtids);
        if (gtids instanceof IntervalGtids intervals) {
            assertThat(IntervalGtids.read(new Wire(intervals.encode()))).isEqualTo(gtids);
        }
    }

    public static final class Target {
        private Target() {}

        public static void fuzzerTestOneInput(byte[] input) {
            Reader reader = new Reader();
            try {
                reader.read(input);
            } catch (WakelineException | Tokens.Inexact refusal) {
                // A mutation may have made a name of the value.
                if (!reader.names.toString().contains(Fuzzer.VALUE)) {
                    Fuzzer.requireNoValue(refusal);
                }
            }
        }
    }

    public static final class GtidsTarget {
        private GtidsTarget() {}

        public static void fuzzerTestOneInput(byte[] input) {
            String text = new String(input, ISO_8859_1);
            Gtids gtids;
            try {
                gtids = text.contains(":") ? IntervalGtids.parse(text) : DomainGtids.parse(text);
            } catch (IllegalArgumentException | WakelineException refusal) {
                return;
            }
            requireReadsBack(gtids);
        }
    }
}
