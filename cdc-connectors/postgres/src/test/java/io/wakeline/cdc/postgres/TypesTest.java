package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SpecialValue;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testkit.testing.Captured;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TypesTest extends PostgresFixture {
    private record Sample(String type, String literal, Object expected) {}

    private static Sample text(String type, String text) {
        return new Sample(type, text, text);
    }

    private static final List<Sample> SAMPLES = List.of(
            new Sample("bool", "true", true),
            new Sample("bool", "false", false),
            new Sample("int2", "-32768", -32768),
            new Sample("int4", "2147483647", Integer.MAX_VALUE),
            new Sample("int8", "-9223372036854775808", Long.MIN_VALUE),
            new Sample("int8", "9223372036854775807", Long.MAX_VALUE),
            new Sample("real", "3.4028235e38", Float.MAX_VALUE),
            new Sample("real", "-0", -0f),
            new Sample("real", "NaN", Float.NaN),
            new Sample("float8", "0.30000000000000004", 0.1 + 0.2),
            new Sample("float8", "5e-324", Double.MIN_VALUE),
            new Sample("float8", "-Infinity", Double.NEGATIVE_INFINITY),
            new Sample("numeric(12,2)", "-0.01", new BigDecimal("-0.01")),
            new Sample("numeric(12,2)", "NaN", SpecialValue.NAN),
            new Sample("numeric", "17.6850", new BigDecimal("17.6850")),
            new Sample("numeric", "20", new BigDecimal("20")),
            new Sample("numeric", "Infinity", SpecialValue.INFINITY),
            new Sample("numeric(30,20)", "0", BigDecimal.ZERO.setScale(20)),
            new Sample("numeric", "-Infinity", SpecialValue.NEGATIVE_INFINITY),
            new Sample("numeric", "9999999999999999999", new BigDecimal("9999999999999999999")),
            new Sample("numeric", "-1e-40", new BigDecimal("-1e-40")),
            new Sample("cents", "1.5", new BigDecimal("1.50")),
            text("text", ""),
            text("text", "\\N"),
            text("text", "a\tb\nc\r\\ \b\f\013 😀 '"),
            text("varchar(5)", "größe"),
            text("name", "n"),
            new Sample("char(5)", "ab", "ab   "),
            new Sample("bytea", "\\x005c41ff", new byte[] {0, 0x5c, 0x41, -1}),
            new Sample("bytea", "", new byte[0]),
            new Sample(
                    "uuid",
                    "f1234567-89ab-cdef-a123-456789abcdef",
                    UUID.fromString("f1234567-89ab-cdef-a123-456789abcdef")),
            new Sample("date", "0044-03-15 BC", LocalDate.of(-43, 3, 15)),
            new Sample("date", "5874897-12-31", LocalDate.of(5_874_897, 12, 31)),
            new Sample("date", "1582-10-10", LocalDate.of(1582, 10, 10)),
            new Sample("date", "infinity", SpecialValue.INFINITY),
            new Sample("time", "12:00:00.000001", LocalTime.of(12, 0, 0, 1000)),
            new Sample("time", "24:00:00", new SpecialValue("24:00:00")),
            new Sample(
                    "timestamp",
                    "294276-12-31 23:59:59.999999",
                    LocalDateTime.of(294_276, 12, 31, 23, 59, 59, 999_999_000)),
            new Sample("timestamp", "0001-02-29 12:00:00.5 BC", LocalDateTime.of(0, 2, 29, 12, 0, 0, 500_000_000)),
            new Sample("timestamptz", "1969-12-31 23:59:59.999999+00", Instant.EPOCH.minusNanos(1000)),
            new Sample("timestamptz", "0044-03-15 12:00+05:45 BC", Instant.parse("-0043-03-15T06:15:00Z")),
            new Sample("timestamptz", "-infinity", SpecialValue.NEGATIVE_INFINITY),
            text("timetz", "23:59:59.999999-15:59"),
            text("interval", "1 year 2 mons -3 days +04:05:06.000007"),
            text("money", "$1,234.56"),
            text("json", "{\"b\": 1,  \"b\": 2}"),
            text("jsonb", "{\"n\": 12345678901234567890123}"),
            text("jsonpath", "$.\"a\""),
            text("xml", "<a>&amp;</a>"),
            text("int[]", "{{1,NULL},{3,4}}"),
            text("text[]", "[0:2]={\"\",\"NULL\",\"a\\\"b\"}"),
            text("date[]", "{2026-02-03}"),
            text("bytea[]", "{\"\\\\x00\"}"),
            text("mood", "it's fine"),
            text("pair", "(1,\"a,b\")"),
            text("pair", "(,)"),
            text("inet", "::1/64"),
            text("cidr", "10.0.0.0/8"),
            text("macaddr", "08:00:2b:01:02:03"),
            text("macaddr8", "08:00:2b:01:02:03:04:05"),
            text("bit(3)", "101"),
            text("varbit", "10100"),
            text("\"char\"", "x"),
            text("tsvector", "'cat':2 'fat':1"),
            text("tsquery", "'a' & 'b'"),
            text("point", "(1.5,-2)"),
            text("line", "{1,2,3}"),
            text("lseg", "[(0,0),(1,1)]"),
            text("box", "(1,1),(0,0)"),
            text("path", "[(0,0),(1,1)]"),
            text("polygon", "((0,0),(1,1),(1,0))"),
            text("circle", "<(0,0),1>"),
            text("int4range", "[1,5)"),
            text("int8range", "empty"),
            text("numrange", "(1.5,)"),
            text("daterange", "[2026-01-01,)"),
            text("tsrange", "[\"2026-01-01 00:00:00\",)"),
            text("tstzrange", "[\"2026-01-01 00:00:00+00\",)"),
            text("int4multirange", "{[1,3),[5,7)}"),
            text("int8multirange", "{}"),
            text("nummultirange", "{}"),
            text("datemultirange", "{}"),
            text("tsmultirange", "{}"),
            text("tstzmultirange", "{}"),
            text("oid", "4294967295"),
            text("xid", "1"),
            text("xid8", "1"),
            text("cid", "1"),
            text("tid", "(1,2)"),
            text("pg_lsn", "1/A"),
            text("pg_snapshot", "1:2:"),
            text("txid_snapshot", "1:2:"),
            text("refcursor", "c"),
            text("aclitem", "postgres=r/postgres"),
            text("int2vector", "1 2"),
            text("oidvector", "1 2"),
            text("regclass", "pg_class"),
            text("regtype", "public.mood"),
            text("regproc", "now"),
            text("regprocedure", "abs(integer)"),
            text("regoper", "||/"),
            text("regoperator", "+(integer,integer)"),
            text("regrole", "postgres"),
            text("regnamespace", "public"),
            text("regconfig", "english"),
            text("regdictionary", "simple"),
            text("regcollation", "\"C\""));

    private static String each(IntFunction<String> part) {
        return IntStream.range(0, SAMPLES.size()).mapToObj(part).collect(Collectors.joining(", "));
    }

    @Test
    void everyTypeLoadsAndStreamsToTheSameRightValueWhateverTheDatabasesSettings() {
        db.run(
                "create type mood as enum ('it''s fine'); create type pair as (a int, b text)",
                "create domain amount as numeric(8,2); create domain cents as amount",
                "create table t (id int primary key, "
                        + each(index -> "c" + index + " " + SAMPLES.get(index).type()) + ")",
                "insert into t values (1, "
                        + each(index -> Database.literal(SAMPLES.get(index).literal())) + "), (2, "
                        + each(index -> "null") + ")");
        for (String setting : List.of(
                "bytea_output = escape",
                "intervalstyle = sql_standard",
                "datestyle = 'German, DMY'",
                "extra_float_digits = -3",
                "timezone = 'Asia/Kathmandu'",
                "quote_all_identifiers = on")) {
            db.run("alter database " + db.name() + " set " + setting);
        }
        sync();
        db.run("with gone as (delete from t returning *) insert into t select * from gone");
        sync();

        List<Row> loaded = changes().stream()
                .filter(change -> change.operation() == Operation.LOAD)
                .map(Change::after)
                .toList();
        assertThat(changes().stream()
                        .filter(change -> change.operation() == Operation.INSERT)
                        .map(Change::after)
                        .toList())
                .hasSize(2)
                .isEqualTo(loaded);
        for (int index = 0; index < SAMPLES.size(); index++) {
            assertThat(loaded.get(0).value("c" + index))
                    .as("%s", SAMPLES.get(index))
                    .isEqualTo(SAMPLES.get(index).expected());
            assertThat(loaded.get(1).cell("c" + index).isNull()).isTrue();
        }
    }

    @Test
    void anUndoScriptRestoresAndComparesEveryTypeWhateverTheSessionsSettings() {
        db.run(
                "create type mood as enum ('it''s fine'); create type pair as (a int, b text); create domain cents as numeric(8,2)",
                "create table t (id int primary key, n int, "
                        + each(index -> "c" + index + " " + SAMPLES.get(index).type()) + ")",
                "alter table t replica identity full",
                "insert into t select n, n, "
                        + each(index -> Database.literal(SAMPLES.get(index).literal()))
                        + " from generate_series(1, 2) n");
        List<String> before = db.values("select t::text from t order by id");
        Captured log = new Captured(directory, db.source().build(), "public.*").catchUp();
        db.run("delete from t where id = 1; update t set n = 0");

        db.run(
                "set intervalstyle = sql_standard; set timezone = 'Asia/Kathmandu'; set extra_float_digits = -3; set array_nulls = off",
                log.undoLast());

        assertThat(db.values("select t::text from t order by id")).hasSize(2).isEqualTo(before);
    }

    @Test
    void theSamplesCoverEveryTypeThatAColumnCanBeGivenAValueOf() {
        db.run("create type mood as enum (); create type pair as (); create domain cents as int");

        assertThat(db.values(
                        "select typname from pg_type where typtype in ('b', 'r', 'm') and typcategory not in ('A', 'Z') "
                                + "and typname !~ '^(pg_(node_tree|ndistinct|dependencies|mcv_list|brin.*)|gtsvector)$' and oid not in ("
                                + each(index ->
                                        Database.literal(SAMPLES.get(index).type()) + "::regtype") + ")"))
                .isEmpty();
    }

    @Test
    void oddNamesInALatin1Database() {
        db = TestServer.shared().newDatabase("template template0 encoding 'LATIN1'");
        String table = "\"Sales.EU\".\"façade \"\"x\"\"; --?{a}\"";
        db.run(
                "create schema \"Sales.EU\"; create table " + table + " (\"select\" int primary key, \"größe\" text)",
                "insert into " + table + " values (1, 'déjà')");
        sync();
        db.run("insert into " + table + " values (2, 'smørrebrød')");
        sync();

        assertThat(changes())
                .map(change -> change.table() + " " + change.after().value("größe"))
                .containsExactly(table + " déjà", table + " smørrebrød");
    }

    @Test
    void aLoadReadsNumbersAndTimesOfEverySizeAsTheStreamDoes() {
        db.run(
                "create table t (id int primary key, n numeric, f float8, d date, c time, s timestamp, z timestamptz)",
                """
        select setseed(0.5);
        insert into t select id, round((random() - 0.5)::numeric * 10::numeric ^ (id % 47 - 23), id % 29 - 3),
            (random() - 0.5) * 10 ^ (id % 600 - 300), at, at::time, at, at
        from (select id, timestamp '2000-01-01' + (random() - 0.5) * 10 ^ (id % 12) * interval '1 s' as at
            from generate_series(1, 5000) id) times""");
        sync();
        db.run("with gone as (delete from t returning *) insert into t select * from gone order by id");
        sync();

        Map<Operation, List<Row>> rows = changes().stream()
                .collect(Collectors.groupingBy(
                        Change::operation, Collectors.mapping(Change::after, Collectors.toList())));
        assertThat(rows.get(Operation.LOAD)).hasSize(5000).isEqualTo(rows.get(Operation.INSERT));
    }
}
