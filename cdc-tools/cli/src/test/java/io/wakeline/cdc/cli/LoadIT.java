package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Loads, as an operator meets them. */
@Tag("slow")
class LoadIT extends CommandFixture {
    private final TestDatabase replica = TestServer.shared().newDatabase();
    private final String copy = "instances: {copy: {sink: {type: jdbc, url: '" + replica.url() + "', user: postgres}}}";

    @Test
    void aLoadIsShownSlowedAndCancelled() throws IOException {
        db.run("create table t (id int primary key); insert into t select generate_series(1, 1000); analyze t");
        configure(copy);
        catchUp();
        configure("loadRate: 10\n" + copy);
        Programs.Run run = cdc("run");
        cdc("reload", "public.t", "--instance", "copy").succeed();

        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(cdc("status").succeed().out())
                                .containsPattern(
                                        "Load of public.t for copy: [1-9]\\d+ of about 1000 rows, because a load was asked for"));
        assertThat(JSON.readTree(cdc("status", "--json").succeed().out())
                        .at("/logger/activity/loads/0")
                        .toString())
                .contains("\"table\":\"public.t\"", "\"estimate\":1000");
        await().atMost(PATIENCE).until(() -> run.error().contains("Loading public.t (a load was asked for): "));
        cdc("reload", "public.t", "--cancel").succeed();
        run.kill();

        configure(copy);
        Programs.Run failed = cdc("run", "--until-caught-up");
        assertThat(failed.status()).isOne();
        assertThat(cdc("compare").status()).isOne();
        followAdvice(failed);
        catchUp();
        cdc("compare").succeed();
    }

    @Test
    void extractStatesThePartitionsBounds() throws IOException {
        db.run(
                "create table t (day date primary key) partition by range (day); create table old partition of t for values from (minvalue) to ('2026-01-01')",
                "create table rest partition of t default; insert into t values ('2025-01-01'), ('2026-01-01')");
        configure("");
        catchUp();
        db.run("drop table old");
        catchUp();

        assertThat(cdc("extract").succeed().out().lines())
                .hasSize(3)
                .last()
                .asString()
                .endsWith(
                        "\"op\":\"clear\",\"before\":null,\"after\":null,\"bounds\":[{\"column\":\"day\",\"from\":null,\"to\":\"2026-01-01\"}]}");
    }
}
