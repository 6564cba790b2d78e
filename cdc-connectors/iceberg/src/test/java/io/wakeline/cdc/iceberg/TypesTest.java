package io.wakeline.cdc.iceberg;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.logger.ChangeLog;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class TypesTest extends PostgresFixture {
    @Test
    void eachTypeHasAFormThatReadersGetRight() {
        db.run("""
                create type mood as enum ('glad');
                create table t (id uuid primary key, small smallint, big bigint, yes boolean, real_ real, double_ float8, fixed numeric(10,2),
                    tens numeric(3,-2), tiny numeric(2,4), free numeric, wide numeric(40,1), words text, bytes bytea, day date, clock time, local_ timestamp,
                    instant timestamptz, doc jsonb, span interval, feeling mood, numbers int[], names text[], days date[]);
                insert into t values ('f0000000-0000-0000-0000-000000000001', -1, 9223372036854775807, true, 'NaN', '-0', 1.5,
                    12300, 0.0012, 'NaN', 1.5, 'ä😀', '\\x00ff', '0001-01-01', '24:00', '1969-12-31 23:59:59.999999',
                    '2026-01-02 03:04:05+01', '{"a": 1}', '1 day', 'glad', '{1,NULL}', '{}', '{2026-01-01}')""");
        follow("insert into t (id) values ('10000000-0000-0000-0000-000000000001')", "update t set small = 2");

        assertThat(lake.table("public.t").schema().columns())
                .map(field -> field.type().toString())
                .containsExactly(
                        "string",
                        "int",
                        "long",
                        "boolean",
                        "float",
                        "double",
                        "decimal(10, 2)",
                        "decimal(5, 0)",
                        "decimal(4, 4)",
                        "string",
                        "string",
                        "string",
                        "binary",
                        "date",
                        "string",
                        "timestamp",
                        "timestamptz",
                        "string",
                        "string",
                        "string",
                        "list<int>",
                        "list<string>",
                        "list<date>");
        // With Iceberg's own uuid type, this filter would skip the file.
        assertThat(TestLake.rows(IcebergGenerics.read(lake.table("public.t"))
                        .where(Expressions.equal("id", "f0000000-0000-0000-0000-000000000001"))))
                .singleElement()
                .satisfies(row -> assertThat(row.values())
                        .containsExactly(
                                "f0000000-0000-0000-0000-000000000001",
                                2,
                                Long.MAX_VALUE,
                                true,
                                Float.NaN,
                                -0d,
                                new BigDecimal("1.50"),
                                new BigDecimal("12300"),
                                new BigDecimal("0.0012"),
                                "NaN",
                                "1.5",
                                "ä😀",
                                ByteBuffer.wrap(new byte[] {0, -1}),
                                LocalDate.of(1, 1, 1),
                                "24:00:00",
                                LocalDateTime.parse("1969-12-31T23:59:59.999999"),
                                OffsetDateTime.parse("2026-01-02T02:04:05Z"),
                                "{\"a\": 1}",
                                "1 day",
                                "glad",
                                Arrays.asList(1, null),
                                List.of(),
                                List.of(LocalDate.of(2026, 1, 1))));
        assertThat(lake.table("public.t").schema().identifierFieldIds()).isEmpty();
    }

    @Test
    void aValueThatIcebergCannotHoldIsNamedAndCanBeDeliveredAsText() {
        db.run("create table t (id int primary key, price numeric(5,2), day date, at timestamptz, grid int[])");
        publish();
        db.run(
                "insert into t (id) values (1)",
                "insert into t (id, price) values (2, 'NaN')",
                "insert into t (id, day) values (3, 'infinity')",
                "insert into t (id, at) values (4, '294276-12-31')",
                "insert into t (id, grid) values (5, '{{1},{2}}'), (6, '[0:0]={1}'), (7, '{1}')");
        assertThatThrownBy(this::publish)
                .hasMessageContainingAll(
                        "Iceberg cannot hold the value of column price (numeric(5,2)) of public.t at position",
                        "asText");

        List<String> refused = new ArrayList<>();
        instance = publisher -> publisher.deadLetters((change, failure) ->
                refused.add(change.row().value("id") + failure.getMessage().replaceAll(".*column( \\w+) \\(.*", "$1")));
        publish();
        assertThat(refused).containsExactly("2 price", "3 day", "4 at", "5 grid", "6 grid");
        assertThat(lake.rows("public.t")).extracting(row -> row.get("id")).containsExactlyInAnyOrder(1, 7);
        assertThat(compare().differences().get(TableName.parse("public.t"))).hasSize(5);

        instance = publisher -> publisher.map(ExtractionMap.of("public.t").asText("price", "day", "at", "grid"));
        Publisher.builder(ChangeLog.open(folder.resolve("log"))).name("lake").reload("public.t");
        publish();
        assertThat(lake.lines("public.t")).hasSize(7).contains("2|NaN|null|null|null", "6|null|null|null|[0:0]={1}");
    }

    @Test
    void namesStayNamesAndNoFileLeavesTheWarehouse() {
        db.run("""
                create schema "a.b"; create table "a.b"."../../x y" ("the id" int primary key, "_pos" text, "a.b" text, "größe" int);
                insert into "a.b"."../../x y" select n, 'p', 'q', n from generate_series(1, 20) n""");
        follow("update \"a.b\".\"../../x y\" set \"größe\" = 0 where \"the id\" = 1");

        Table table = lake.table("a_x2Eb._x2E_x2E_x2F_x2E_x2E_x2Fx_x20y");
        assertThat(Path.of(table.location()).getParent().getParent()).isEqualTo(folder.resolve("lake"));
        assertThat(table.schema().columns())
                .map(Types.NestedField::name)
                .containsExactly("the id", "_pos", "a.b", "größe");
    }
}
