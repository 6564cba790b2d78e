package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.extract.Pipeline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ManyTablesTest {
    /** The test server has PostgreSQL's stock number of locks, which source and target share here. */
    @Test
    @Tag("slow")
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void tenThousandTablesReachAReplicaAndAllGainAColumn() throws IOException {
        try (Replication replication = new Replication("")) {
            for (String statement : List.of(
                    "create table t%1$s (id int primary key, a text); insert into t%1$s values (1)",
                    "alter table t%1$s add z int; insert into t%1$s values (2, null, 7)")) {
                replication.source.run(
                        "set synchronous_commit = off",
                        "do $$ begin for n in 1..10000 loop execute format('" + statement
                                + "', n); commit; end loop; end $$");
                try (Pipeline pipeline = replication.start()) {
                    pipeline.awaitCaughtUp(Duration.ofMinutes(5));
                }
            }
            assertThat(replication.replica.value("select count(*) from pg_attribute where attname = 'z'"))
                    .isEqualTo("10000");
            assertThat(replication.replica.value("select sum(z) from t10000")).isEqualTo("7");
            assertThat(replication.reloads()).isEmpty();
        }
    }
}
