package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.replica.ColumnFits;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asks real servers' columns which values they would hold exactly. */
class ColumnFitsTest {

    /** The source's kind and name, the target's type, a value that it holds, and those that it would alter. */
    private static final String MYSQL_FAMILY = """
            FLOAT64 float8 | double(6,2) | 1.14 | 1.2345
            FLOAT64 float8 | float(6,2) | 1.25 | 1.255
            TEXT text | enum('a','b','it''s') | it's | 2 | A | a_
            TEXT text | set('a','b') | a,b | b,a | a,a | 3 | A
            INT32 int | year | 2024 | 24 | 1
            INT64 int8 | bit(64) | 5 | -1
            TEXT text | char(5) | a | a_ | abcdef
            TEXT text | varchar(2) | a_ | ab_
            TEXT text | binary(4) | abcd | ab
            TEXT text | tinytext | a_ | LONG
            TEXT text | varchar(9) charset sjis | 日本 | é
            INT32 int | enum('2','1') | NEVER
            TEXT text | year | NEVER
            TEXT text | bit(8) | NEVER
            INT32 int | date | NEVER
            INT32 int | time | NEVER
            DATE date | int | NEVER
            BYTES bytea | text | NEVER
            """;

    private static final String MYSQL = """
            OTHER jsonb | json | {"a":[1,0.5,1.0,1e100,18446744073709551615]} | [123456789012345678901] | [19.90] | [0.1234567890123456789] | {"a":1,"a":2}
            TEXT text | json | {"a": 1} | {"a":1} | no
            """;

    private static final String POSTGRES = """
            TEXT char | char(5) | ab | abcdef
            TEXT text | char(5) | abcde | ab
            TEXT text | uuid | 123e4567-e89b-12d3-a456-426655440000 | 123E4567-E89B-12D3-A456-426655440000
            INT16 tinyint | boolean | 1 | 2
            TEXT json | jsonb | {"b":1,"a":19.90} | {"a":1,"a":2} | ["\\u0000"]
            TEXT text | jsonb | {"a": 1} | {"a":1}
            TEXT text | inet | 10.0.0.1 | 010.0.0.1 | no
            TEXT text | name | a | LONG
            TEXT text | tsvector | 'a' 'b' | b a
            OTHER interval | interval(0) | NEVER
            OTHER interval | interval day | 1 day | 1 day 01:00:00
            OTHER numeric[] | real[] | {0.5} | {0.123456789}
            TEXT text | boolean | NEVER
            INT64 bit | varbit | NEVER
            INT32 int | interval | NEVER
            BYTES blob | text | NEVER
            """;

    @Test
    void inPostgres() throws SQLException {
        try (TestDatabase db = TestServer.shared().newDatabase()) {
            assertFits(db.url() + "?user=postgres", "public", POSTGRES);
        }
    }

    @Test
    void inMariaDb() throws SQLException {
        String database = TestMariaDb.shared().newDatabase();
        assertFits(TestMariaDb.shared().url(database), database, MYSQL_FAMILY + "TEXT text | inet6 | ::1 | 0::1");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"8.0", "8.4", "9.6"})
    void inMySql(String version) throws SQLException {
        TestMariaDb server = TestMariaDb.sharedMySql(version);
        String database = server.newDatabase();
        assertFits(server.url(database), database, MYSQL_FAMILY + MYSQL);
    }

    private static void assertFits(String url, String schema, String lines) throws SQLException {
        List<List<String>> pairs =
                lines.lines().map(Splitter.on(" | ")::splitToList).toList();
        Queries.run(
                url,
                pairs.stream()
                        .map(pair -> "c" + pairs.indexOf(pair) + " " + pair.get(1))
                        .collect(Collectors.joining(", ", "create table t (", ")")));
        try (Session session = JdbcSink.builder(url).build().target().connect()) {
            TargetTable table = session.dialect
                    .describe(session.connection(), new TableName(schema, "t"))
                    .orElseThrow();
            for (List<String> pair : pairs) {
                List<String> words = Splitter.on(' ').splitToList(pair.get(0));
                ValueKind kind = ValueKind.valueOf(words.get(0));
                TableSchema source = TableSchema.builder("a.t")
                        .column("v", new ColumnType(kind, ColumnType.UNLIMITED, 0, words.get(1)))
                        .build();
                Fit fit = ColumnFits.of(
                        session, table, source.columns().get(0), table.columns().get(pairs.indexOf(pair)));
                assertThat(fit == Fit.Known.NEVER).as("%s is refused", pair).isEqualTo(pair.contains("NEVER"));
                for (int index = 2; index < pair.size() && fit != Fit.Known.NEVER; index++) {
                    assertThat(fit.holds(
                                    Row.of(source, value(kind, pair.get(index))).cell(0)))
                            .as("%s in %s", pair.get(index), pair.get(1))
                            .isEqualTo(index == 2);
                }
            }
        }
    }

    /** An underscore stands for a space. */
    private static Object value(ValueKind kind, String text) {
        return switch (kind) {
            case INT16, INT32 -> Integer.valueOf(text);
            case INT64 -> Long.valueOf(text);
            case FLOAT64 -> Double.valueOf(text);
            default -> text.replace("LONG", "a".repeat(255) + " ").replace('_', ' ');
        };
    }
}
