package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads messages with Kafka Connect's own converter, where Debezium's would be misread. */
@Tag("slow")
class DebeziumValuesTest extends PostgresToKafka {
    private Struct sendAndRead() {
        run(withSchemas());
        return read(0).getStruct("after");
    }

    private Struct read(int index) {
        try (JsonConverter converter = new JsonConverter()) {
            converter.configure(Map.of("schemas.enable", "true"), false);
            return (Struct) converter
                    .toConnectData(topic, broker.records(topic).get(index).value())
                    .value();
        }
    }

    @Test
    void anIntervalIsExact() {
        db.run(
                "create table t (id int primary key, a interval, b interval, c interval)",
                "insert into t values (1, '1.001 s', '-1 mon +1 day -00:00:00.000001', '1000 years 0.000001 s')");

        assertThat(sendAndRead()).hasToString("Struct{id=1,a=1001000,b=-2543400000001,c=31557600000000001}");
    }

    @Test
    void aNullIsNotReadAsADefaultAndADefaultIsWhole() {
        db.run(
                "create table t (id int primary key, a timestamptz default now(), b text default 'x', c text not null default 'it''s', d text not null default 'a' || 'b')",
                "insert into t values (1, null, null)");

        Struct row = sendAndRead();
        assertThat(row.get("a")).isNull();
        assertThat(row.get("b")).isNull();
        assertThat(row.schema().field("c").schema().defaultValue()).isEqualTo("it's");
        assertThat(row.schema().field("d").schema().defaultValue()).isNull();
    }

    @Test
    void theUpdateThatFillsANewRequiredColumnIsReadAsFromNull() {
        db.run("create table t (id int primary key); insert into t values (1)");
        run(withSchemas());
        db.run("alter table t add a int not null default 5");
        run(withSchemas());

        Struct update = read(1);
        assertThat(update.getStruct("before").get("a")).isNull();
        assertThat(update.getStruct("after").get("a")).isEqualTo(5);
    }

    @Test
    void anEnumArrayMayHoldNull() {
        db.run(
                "create type flag as enum ('hot'); create table t (id int primary key, a flag[]); insert into t values (1, '{hot,NULL}')");

        assertThat(sendAndRead().get("a")).isEqualTo(Arrays.asList("hot", null));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"float8 | NaN", "real[] | {1,-Infinity}", "point | (1,Infinity)"})
    void aNumberThatTheConverterWouldReadAsZeroStopsTheInstance(String type, String value) {
        db.run("create table t (id int primary key, a " + type + "); insert into t values (1, '" + value + "')");

        assertThatThrownBy(() -> run(withSchemas()))
                .hasMessageContainingAll("cannot hold the value of column a", "asText");
        run(sink().debeziumJson());
        assertThat(new String(broker.records(topic).get(0).value(), UTF_8)).containsPattern("\"(NaN|-?Infinity)\"");
    }

    @Test
    void aUsersTypeIsItsTextWhateverItIsCalled() {
        db.run("""
                create schema ui; create extension hstore schema ui;
                create type ui.geometry as (w int, h int); create type ui.point as (x text); create type ui.date as (n int); create type ui."interval" as (n int);
                create type ui.vector as range (subtype = int); create table ui.geography (n int); create domain size as ui.geometry;
                create table t (id int primary key, a ui.geometry, b ui.point, c ui."interval", d ui.vector, e ui.geography, f size, g ui.point[], h ui.hstore, i ui.date[]);
                insert into t values (1, '(3,4)', '(x)', '(5)', '[1,5)', '(6)', '(7,8)', '{(y)}', 'k=>v', '{(9)}')""");

        assertThat(sendAndRead())
                .hasToString("Struct{id=1,a=(3,4),b=(x),c=(5),d=[1,5),e=(6),f=(7,8),g=[(y)],h={\"k\":\"v\"},i=[(9)]}");
    }
}
