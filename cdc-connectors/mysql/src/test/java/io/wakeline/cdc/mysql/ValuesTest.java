package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Streams;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
    /** A type, and then each literal with the text that it has to arrive as. */
    private static final String TYPES = """
            tinyint | -128 > -128 | 127 > 127 | null > NULL
            boolean | 7 > 7
            tinyint unsigned | 255 > 255
            smallint unsigned | 65535 > 65535
            mediumint | -8388608 > -8388608
            mediumint unsigned | 16777215 > 16777215
            int(5) unsigned zerofill | 4294967295 > 4294967295 | 7 > 7
            bigint | -9223372036854775808 > -9223372036854775808
            bigint unsigned | 18446744073709551615 > 18446744073709551615 | 0 > 0
            decimal(65,30) | -12345678901234567890123456789012345.000000000000000000000000000001 > -12345678901234567890123456789012345.000000000000000000000000000001
            decimal(5,5) | -0.00001 > -0.00001 | 0 > 0.00000
            decimal(18,0) zerofill | 999999999999999999 > 999999999999999999 | 1 > 1
            float | 1.2345678 > 1.2345678 | -3.4028e38 > -3.4028E38
            float(7,2) | 1.1 > 1.1
            double | 0.1 > 0.1 | 4.9e-324 > 4.9E-324 | 1.7976931348623157e308 > 1.7976931348623157E308
            bit(1) | 1 > true | 0 > false
            bit(9) | 257 > 257
            bit(64) | 18446744073709551615 > 18446744073709551615
            year | 0 > 0 | 1901 > 1901 | 2155 > 2155
            date | '0000-00-00' > 0000-00-00 | '2020-00-00' > 2020-00-00 | '2020-02-31' > 2020-02-31 | '0001-01-01' > 0001-01-01 | '1582-10-10' > 1582-10-10 | '0000-01-01' > 0000-01-01
            datetime | '0000-00-00' > 0000-00-00 00:00:00 | '2026-03-29 02:30:00' > 2026-03-29T02:30:00 | '2020-05-00 01:02:03' > 2020-05-00 01:02:03
            datetime(1) | '2026-01-02 03:04:05.6' > 2026-01-02T03:04:05.6
            datetime(6) | '9999-12-31 23:59:59.999999' > 9999-12-31T23:59:59.999999
            timestamp(3) null | '2026-03-29 02:30:00.001' > 2026-03-29T02:30:00.001Z | 0 > 0000-00-00 00:00:00 | '1970-01-01 00:00:01' > 1970-01-01T00:00:01Z
            time | '-00:00:01' > -00:00:01 | '-838:59:59' > -838:59:59 | '24:00:00' > 24:00:00 | '12:34:56' > 12:34:56
            time(2) | '-00:00:00.01' > -00:00:00.01 | '-1:00:00.5' > -01:00:00.5
            time(4) | '-00:00:01.0001' > -00:00:01.0001
            time(6) | '-00:00:00.000001' > -00:00:00.000001 | '12:34:56.000007' > 12:34:56.000007
            char(5) | 'a  ' > a | 'grüß😀' > grüß😀
            char(255) | 'x' > x
            varchar(300) charset latin1 | concat('é€', _latin1 x'81') > é€\u0081
            text charset utf16 | '😀' > 😀
            char(3) charset utf32 | 'é' > é
            binary(4) | x'0100' > AQAAAA==
            varbinary(4) | x'0100' > AQA=
            longblob | x'00ff' > AP8=
            varchar(500) compressed | repeat('a', 200) > AAA | 'b' > b
            blob compressed | x'01' > AQ==
            enum('a','b,c','é') charset latin1 | 'b,c' > b,c | 'é' > é | 'wrong' >
            set('a','b','c') | 'c,a' > a,c | '' >
            enum('page','é') charset binary | 'page' > page | 'é' > é
            set('a','b') charset binary | 'b,a' > a,b
            set(MEMBERS) | 'm63,m0' > m0,m63
            json | '{"a": 1.0, "b": 12345678901234567890}' > {"a": 1.0, "b": 12345678901234567890}
            point | point(1, 2) > AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA==
            uuid | '123e4567-e89b-12d3-a456-426655440000' > 123e4567-e89b-12d3-a456-426655440000 | '018f0000-0000-7000-8000-0000000000ff' > 018f0000-0000-7000-8000-0000000000ff
            inet6 | '2001:db8::' > 2001:db8::
            inet4 | '10.0.0.0' > 10.0.0.0""".replace("AAA |", "a".repeat(200) + " |").replace(
            "MEMBERS",
            IntStream.range(0, 64).mapToObj(member -> "'m" + member + "'").collect(Collectors.joining(",")));

    private static final String LAX = "set sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'";

    private final Maria database = new Maria();

    @TempDir
    Path directory;

    @Test
    void eachValueIsExactLoadedAndStreamedInAnyZone() {
        checkValues(database, TYPES.lines());
    }

    @ParameterizedTest
    @ValueSource(strings = {"8.0", "8.4", "9.6"})
    @Tag("slow")
    void eachValueIsExactOnMySqlToo(String version) {
        checkValues(
                Maria.on(version),
                Streams.concat(
                        TYPES.lines().filter(line -> !line.matches("(uuid|inet|json|\\S+ compressed).*")),
                        Stream.of(
                                "json | '{\"b\": 12345678901234567890, \"a\": 1.0}' > {\"a\": 1.0, \"b\": 12345678901234567890}"
                                        + " | json_array(1.50, date '2026-01-02', null) > [1.50, \"2026-01-02\", null]"
                                        + " | cast(19.90 as json) > 19.90"
                                        + " | json_object('a \"b\\\\', json_array(123456789012345678901.25, 123456789012345678901, 0.9999999999999999e0, 1e-300, -0.5))"
                                        + " > {\"a \\\"b\\\\\": [123456789012345678901.25, 123456789012345678901, 0.9999999999999999, 1e-300, -0.5]}"),
                        Stream.of("vector(2) | string_to_vector('[1, 2]') > AACAPwAAAEA=")
                                .filter(line -> version.equals("9.6"))));
    }

    @Test
    @Tag("slow")
    void undoRestoresEachNumberInMySqlsJson() {
        Maria mysql = Maria.on("8.4");
        mysql.run(
                "create table t (id serial primary key, v json)",
                "insert into t (v) with recursive n (i) as (select 1 union all select i + 1 from n where i < 1000)"
                        + " select json_array(rand(i), rand(i) * pow(10, i % 600 - 300), round(rand(i * i), i % 16), i / 100) from n");
        List<String> before = mysql.rows("select v from t order by id");
        Captured log = mysql.capture(directory, "t").catchUp();
        mysql.run("update t set v = json_array_append(v, '$', 1.10, '$', curdate())");

        assertThat(mysql.runWithClient(directory, log.undoLast())).isEmpty();
        assertThat(mysql.rows("select v from t order by id")).isEqualTo(before);
    }

    private void checkValues(Maria database, Stream<String> lines) {
        List<List<String>> types =
                lines.map(line -> List.of(line.split(" \\| "))).toList();
        List<String> inserts = new ArrayList<>(List.of(LAX));
        List<String> expected = new ArrayList<>();
        for (List<String> type : types) {
            String table = "t" + types.indexOf(type);
            database.run("create table " + table + " (id serial primary key, v " + type.get(0) + ")");
            for (String value : type.subList(1, type.size())) {
                inserts.add("insert into " + table + " (v) values (" + value.split(" >", -1)[0] + ")");
                expected.add(type.get(0) + ": " + value.split(" >", -1)[1].strip());
            }
        }
        TimeZone usual = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
        try {
            database.run(inserts.toArray(String[]::new));
            Captured log = database.capture(directory, "*").catchUp();
            database.run(inserts.toArray(String[]::new));
            List<Change> changes = log.catchUp().changes();

            for (Operation operation : List.of(Operation.LOAD, Operation.INSERT)) {
                assertThat(changes)
                        .as("%s", operation)
                        .filteredOn(change -> change.operation() == operation)
                        .map(change ->
                                types.get(Integer.parseInt(change.table().name().substring(1)))
                                                .get(0) + ": "
                                        + (change.after().cell("v").isNull()
                                                ? "NULL"
                                                : change.after().cell("v").asText()))
                        .containsExactlyInAnyOrderElementsOf(expected);
            }
            checkUndo(database, log, types);
        } finally {
            TimeZone.setDefault(usual);
        }
    }

    /** One script restores each value, and the next has to find it. Only a lax session can write an enum's error value. */
    private void checkUndo(Maria database, Captured log, List<List<String>> types) {
        List<String> tables =
                IntStream.range(0, types.size()).mapToObj(index -> "t" + index).toList();
        IntStream.range(0, types.size())
                .filter(index -> types.get(index).get(0).startsWith("enum"))
                .forEach(index -> database.run("delete from t" + index + " where v = 0"));
        List<String> before = database.rows("checksum table " + String.join(", ", tables));
        database.run("begin; " + each(tables, "delete from %s; ") + "commit");
        List<String> empty = database.rows("checksum table " + String.join(", ", tables));
        for (List<String> expected : List.of(before, empty)) {
            assertThat(database.runWithClient(directory, log.undoLast())).isEmpty();
            assertThat(database.rows("checksum table " + String.join(", ", tables)))
                    .isEqualTo(expected);
        }
    }

    @Test
    void anAddressIsPrintedAsTheServerDoes() {
        database.run("create table t (id int primary key, v inet6); insert into t select seq, unhex(concat("
                + IntStream.range(0, 8)
                        .mapToObj(word -> "if(seq & " + (1 << word) + ", if(seq & 256, 'ffff', '0a01'), '0000')")
                        .collect(Collectors.joining(", "))
                + ")) from seq_0_to_511");

        assertThat(database.capture(directory, "t").catchUp().changes())
                .map(change -> change.after().cell("v").asText())
                .isEqualTo(database.rows("select v from t order by id"));
    }

    @Test
    void zeroDatesAreEqualInAMariaDbReplica() {
        Replica replica = new Replica(database, Replica.Target.MARIADB, directory)
                .after(
                        LAX,
                        "create table t (id int primary key, a timestamp null, b datetime(3), c date); insert into t values (1, 0, 0, 0), (2, null, null, null), (3, '2020-01-01', '2020-00-01 01:02:03.4', '2020-02-00')");

        assertThat(replica.rows("t", "id, concat(c)")).containsExactly("1|0000-00-00", "2|null", "3|2020-02-00");
    }

    @Test
    void everyCharacterSetIsReadAsTheServerReadsIt() {
        List<String> charsets = database.rows(
                "select character_set_name from information_schema.character_sets where character_set_name <> 'binary' order by 1");
        database.run("create table t (id int primary key" + each(charsets, ", `%1$s` text charset %1$s") + ")");
        String insert = "insert into t select %d"
                + each(
                        charsets,
                        ", if(length(convert('中' using %1$s)) = 1, convert(@bytes using %1$s), convert(@text using %1$s))");
        String samples =
                "set sql_mode = '', @text = 'a\\\\~é€ß Жω 中国語 ｶﾅ 한 ①∥～ 😀', @bytes = (select unhex(group_concat(lpad(hex(seq), 2, '0') separator '')) from seq_1_to_255)";
        database.run(samples, insert.formatted(1));
        Captured log = database.capture(directory, "t").catchUp();
        database.run(samples, insert.formatted(2));

        assertThat(charsets).hasSizeGreaterThan(35);
        assertThat(log.catchUp().changes())
                .hasSize(2)
                .allSatisfy(change -> charsets.forEach(
                        charset -> assertThat(change.after().cell(charset).asText())
                                .as(charset)
                                .isNotEmpty()
                                .isEqualTo(database.rows("select convert(`" + charset + "` using utf8mb4) from t")
                                        .get(0))));
    }

    @Test
    void generatedInvisibleAndHiddenColumnsAndValuesBeyondOnePacketArrive() {
        database.run(
                "set global max_allowed_packet = 1 << 26",
                "create table `a``b.ü` (id int primary key, v longtext, u text unique, twice int as (id * 2) virtual, unseen int invisible default 5)");
        Captured log = database.capture(directory, "*");
        database.run("insert into `a``b.ü` (id, v) values (1, repeat('x', 17 << 20))");
        log.catchUp();
        database.run("update `a``b.ü` set id = 2, u = 'u'");

        assertThat(log.catchUp().lines())
                .map(line -> line.replace("x".repeat(17 << 20), "X"))
                .containsExactly("load [][1 X NULL 2 5]", "update [1 X NULL 2 5][2 X u 4 5]");
    }

    @Test
    void timesInTheFormatOfMariaDb5AreReadOrRefusedWithTheWayOn() {
        database.run("set global mysql56_temporal_format = off");
        try {
            database.run("create table t (a time, b datetime, c timestamp null)", "create table fine (a time(3))");
        } finally {
            database.run("set global mysql56_temporal_format = on");
        }
        Captured log = database.capture(directory.resolve("t"), "t").catchUp();
        database.run(LAX, "insert into t values ('-1:02:03', '2026-01-02 03:04:05', '2026-01-02 03:04:05')");

        assertThat(log.catchUp().lines())
                .containsExactly("insert [][-01:02:03 2026-01-02T03:04:05 2026-01-02T03:04:05Z]");
        assertThatThrownBy(database.capture(directory.resolve("fine"), "fine")::catchUp)
                .hasMessageContaining("`fine` FORCE");
    }

    @ParameterizedTest
    @EnumSource(Replica.Target.class)
    void aReplicaHoldsTheUsualTypes(Replica.Target target) {
        String insert =
                "insert into t values (%d, true, 18446744073709551615, 1.5, 0.1, 'é😀', x'00ff', 'b', 'a,b', 5, '2026-01-02', '2026-01-02 03:04:05.000006', '2026-01-02 03:04:05', '03:04:05', 2026, '{}', uuid(), point(1, 2))";
        new Replica(database, target, directory)
                .after(
                        "create table t (id int unsigned primary key, a boolean, b bigint unsigned, c decimal(9,2), d float, e varchar(9), f blob, g enum('a','b'), h set('a','b'), i bit(3),"
                                + " j date, k datetime(6), l timestamp null, m time, n year, o json, p uuid, q point)",
                        insert.formatted(1))
                .after(insert.formatted(2), "update t set a = false");
    }

    private static String each(List<String> names, String form) {
        return names.stream().map(form::formatted).collect(Collectors.joining());
    }
}
