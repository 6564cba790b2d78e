package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLogger;
import java.io.IOException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MaskedReplicaTest {
    private static Comparison compare(Replication replication) {
        return Comparison.builder(
                        replication.directory,
                        replication.source.source().build(),
                        "replica",
                        replication.sink.get().build())
                .logger(logger -> replication.logger.accept(logger.register("*.*")))
                .run();
    }

    private static Consumer<ChangeLogger.Builder> masking(String key) {
        return logger -> logger.register(CaptureRegistration.of("public.t")
                .withMask("id", Mask.hmac(key))
                .withMask("born", Mask.constant("-"))
                .withMask("mood", Mask.hmac(key)));
    }

    @ParameterizedTest
    @EnumSource(TargetKind.class)
    @Tag("slow")
    void aReplicaFollowsANewMaskAndCompareRespectsIt(TargetKind kind) throws IOException {
        try (Replication replication = new Replication("")) {
            String url = kind.serve(replication);
            replication.source.run("""
                    create type mood as enum ('glad');
                    create table t (id int generated always as identity primary key, born date not null default '2000-01-01', mood mood, n int);
                    insert into t (mood) values ('glad'), (null), (null)""");
            replication.catchUp();
            replication.logger = masking("first key");
            replication.catchUp();
            replication.source.run("update t set n = 1 where id = 1; delete from t where id = 2");
            replication.catchUp();

            assertThat(Queries.rows(url, "select concat(length(id), born) from t"))
                    .containsExactly("64-", "64-");
            assertThat(compare(replication).isEqual()).isTrue();
            assertThat(replication.compare().notCompared().values())
                    .singleElement()
                    .asString()
                    .contains("never stored");
            Queries.run(url, "update t set mood = 'glad' where n = 1");
            assertThat(compare(replication).differences()).hasSize(1);
            replication.logger = masking("second key");
            assertThat(compare(replication).notCompared().values())
                    .singleElement()
                    .asString()
                    .contains("masks have changed");
            replication.catchUp();
            assertThat(compare(replication).isEqual()).isTrue();
        }
    }

    @Test
    void aPartitionThatIsBoundedByAMaskedColumnHasTheWholeTableLoaded() throws IOException {
        try (Replication replication = new Replication("")) {
            replication.source.run("""
                    create table t (id int, region text, primary key (id, region)) partition by list (region);
                    create table t1 partition of t for values in ('north'); create table t2 partition of t for values in ('south');
                    insert into t values (1, 'north'), (2, 'south')""");
            replication.logger = logger ->
                    logger.register(CaptureRegistration.of("public.t").withMask("region", Mask.hmac("a key")));
            replication.catchUp();
            replication.source.run("drop table t1");
            replication.catchUp();

            assertThat(replication.reloads()).containsExactly("t");
            assertThat(replication.replica.values("select id from t")).containsExactly("2");
        }
    }

    @Test
    void aReplicaOfATableOfEventsKeepsEveryInsertThroughAMigration() throws IOException {
        try (Replication replication = new Replication("")) {
            replication.source.run("create table t (id int primary key, v text); insert into t values (1)");
            replication.logger =
                    logger -> logger.register(CaptureRegistration.of("public.t").eventsOnly());
            replication.catchUp();
            replication.source.run("insert into t values (2); update t set v = 'x'; delete from t where id = 1");
            replication.catchUp();
            replication.source.run("alter table t add seq bigserial", "insert into t values (3)");
            replication.catchUp();
            replication.source.run("truncate t", "insert into t values (4)");
            replication.catchUp();
            replication.source.run("alter table t alter v type int using 0", "insert into t values (5, 7)");
            replication.catchUp();
            replication.source.run(
                    "alter table t rename v to w; insert into t values (6, 8); alter table t rename seq to v",
                    "insert into t values (7, 9)");
            replication.catchUp();

            assertThat(replication.replica.values("select t::text from t order by id"))
                    .containsExactly("(2,,,)", "(3,,2,)", "(4,,3,)", "(5,7,4,)", "(6,8,5,)", "(7,9,,6)");
            assertThat(compare(replication).notCompared().values())
                    .singleElement()
                    .asString()
                    .contains("only its events");
        }
    }
}
