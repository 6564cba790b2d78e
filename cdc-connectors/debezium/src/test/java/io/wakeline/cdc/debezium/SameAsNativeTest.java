package io.wakeline.cdc.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SameAsNativeTest {
    @Test
    void theBridgeAndThePostgresSourceLogTheSameChangesAndValues(@TempDir Path directory) {
        try (TestDatabase database = TestServer.shared().newDatabase()) {
            String rows = """
                    insert into t values (%d, true, -32768, 9223372036854775807, 1.5, 0.1, 12.340, 'NaN', 'grüß 😀', '\\x00ff', gen_random_uuid(),
                        '0001-01-01', '23:59:59.999999', '9999-12-31 23:59:59.999999', '2026-01-01 00:00:00.000001+02', (select string_agg(md5(n::text), '') from generate_series(1, 500) n))""";
            database.run("""
                    create table t (id int primary key, a bool, b int2 default 3, c int8, d real, e float8, f numeric(9,3), g numeric, h varchar(9), i bytea,
                                    j uuid, k date, l time, m timestamp, n timestamptz, toasted text);
                    create table whole (v int); alter table whole replica identity full""", rows.formatted(1));
            Captured bridge = new Captured(
                            directory.resolve("bridge"),
                            DebeziumSource.builder(new PostgresPreset(), database.url())
                                    .user("postgres")
                                    .build(),
                            "public.*")
                    .catchUp();
            Captured own =
                    new Captured(directory.resolve("own"), database.source().build(), "public.*").catchUp();
            database.run(
                    rows.formatted(2),
                    "update t set b = null, n = 'infinity' where id = 1; insert into whole values (1), (1)",
                    "update t set id = 3, toasted = 'short' where id = 2",
                    "update whole set v = 2; delete from t where id = 1",
                    "truncate whole");

            assertThat(bridge.catchUp().lines())
                    .hasSize(10)
                    .isEqualTo(own.catchUp().lines());
            assertThat(transactionSizes(bridge)).isEqualTo(transactionSizes(own));
        }
    }

    private static List<Long> transactionSizes(Captured log) {
        return List.copyOf(log.changes().stream()
                .collect(Collectors.groupingBy(Change::transaction, TreeMap::new, Collectors.counting()))
                .values());
    }
}
