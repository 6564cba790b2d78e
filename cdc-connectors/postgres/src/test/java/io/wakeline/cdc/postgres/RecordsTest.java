package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Cell;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RecordsTest extends PostgresFixture {
    enum Mood {
        SO_SO,
        GLAD
    }

    record Point(int x) {}

    @SuppressWarnings("ArrayRecordComponent")
    record Everything(
            List<Long> numbers,
            List<List<String>> grid,
            Set<Mood> moods,
            List<BigDecimal> amounts,
            List<Instant> times,
            List<byte[]> blobs,
            boolean[] flags,
            List<Point> points,
            List<String> boxes,
            List<UUID> none,
            Mood mood,
            Map<String, Object> document) {}

    @Test
    void loadedAndStreamedRowsFillTheSameRecord() {
        String insert = """
                insert into t values (%d, '[0:2]={1,NULL,-3}', '{{"a,b","NULL"},{"",NULL}}', '{so-so,glad}', '{1.50,-2}',
                  '{"2026-01-05 10:00:00.5+02"}', array['\\x005c22'::bytea], '{t,f}', array['{"x": 1}'::jsonb],
                  array[box '(1,1),(0,0)', box '(2,2),(0,0)'], '{}', 'so-so', '{"n": 0.10}')""";
        db.run("""
                create type mood as enum ('so-so', 'glad');
                create table t (id int primary key, numbers int[], grid varchar(9)[][], moods mood[], amounts numeric(4,2)[],
                  times timestamptz(3)[], blobs bytea[], flags boolean[], points jsonb[], boxes box[], none uuid[], mood mood,
                  document jsonb)""", insert.formatted(1));
        sync();
        db.run(insert.formatted(2));
        sync();

        Everything expected = new Everything(
                Arrays.asList(1L, null, -3L),
                List.of(List.of("a,b", "NULL"), Arrays.asList("", null)),
                Set.of(Mood.SO_SO, Mood.GLAD),
                List.of(new BigDecimal("1.50"), new BigDecimal("-2.00")),
                List.of(Instant.parse("2026-01-05T08:00:00.5Z")),
                List.of(new byte[] {0, '\\', '"'}),
                new boolean[] {true, false},
                List.of(new Point(1)),
                List.of("(1,1),(0,0)", "(2,2),(0,0)"),
                List.of(),
                Mood.SO_SO,
                Map.of("n", new BigDecimal("0.10")));
        assertThat(changes())
                .hasSize(2)
                .allSatisfy(change -> assertThat(change.row().as(Everything.class))
                        .usingRecursiveComparison()
                        .isEqualTo(expected));
    }

    @Test
    void anyTextComesOutOfAnArrayAsItWentIn() throws SQLException {
        List<String> pieces = List.of("\"", "\\", ",", "{", "}", " ", "\n", "NULL", "null", "é", "😀", "[1:2]=", "a");
        Random random = new Random(1);
        List<String> texts = Stream.generate(() -> random.ints(random.nextInt(5), 0, pieces.size())
                        .mapToObj(pieces::get)
                        .collect(Collectors.joining()))
                .limit(2000)
                .toList();
        db.run("create table t (id int primary key, texts text[])");
        try (Connection connection = db.connect();
                PreparedStatement insert = connection.prepareStatement("insert into t values (1, ?)")) {
            insert.setArray(1, connection.createArrayOf("text", texts.toArray()));
            insert.execute();
        }
        sync();

        assertThat(changes().get(0).row().cell("texts").elements())
                .map(Cell::asText)
                .isEqualTo(texts);
    }
}
