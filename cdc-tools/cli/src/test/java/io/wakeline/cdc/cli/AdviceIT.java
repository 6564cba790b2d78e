package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each failure is printed once, and its command works when it is pasted. */
@Tag("slow")
class AdviceIT extends CommandFixture {
    private final TestDatabase replica = TestServer.shared().newDatabase();
    private final String copy = "copy: {sink: {type: jdbc, url: '" + replica.url() + "', user: postgres}}";

    @BeforeEach
    void createTables() {
        db.run(
                "create table \"it's odd\" (id int primary key, n numeric(6,2)); create table other (id int primary key); insert into \"it's odd\" values (1, 1)");
    }

    private Programs.Run failOnce(String text) {
        Programs.Run failed = cdc("run", "--until-caught-up");
        assertThat(failed.status()).isIn(1, 2);
        assertThat(failed.error()).containsOnlyOnce(text).doesNotContain("FILE", "\tat ");
        return failed;
    }

    private void assertEqual() {
        catchUp();
        assertThat(cdc("compare").succeed().out()).startsWith("copy is equal");
    }

    @Test
    void driftIsMendedWithNoChangeOfAnotherTableLost() throws IOException {
        configure("monitor: {interval: 10ms}\ninstances: {" + copy + "}");
        catchUp();
        replica.run("delete from \"it's odd\"");
        db.run("update \"it's odd\" set n = 2", "insert into other values (1)");

        followAdvice(failOnce("has drifted"));
        assertEqual();
    }

    @Test
    void aStaleTableAboveTheLimitAndThenItsRefusedSchema() throws IOException {
        configure("reloadLimit: 1\n" + LAKE);
        catchUp();
        db.run("alter table \"it's odd\" alter n type numeric(9,3)");

        followAdvice(failOnce("is not loaded unasked"));
        followAdvice(failOnce("would be misread"));
        catchUp();
        assertThat(files("out", ".avro")).hasSize(2);
    }

    @Test
    void aMapThatNeedsBeforeImagesGetsPastUpdatesThatLackThem() throws IOException {
        configure(LAKE);
        catchUp();
        db.run("update \"it's odd\" set n = 2", "insert into other values (7)");
        cdc("run", "--logger-only", "--until-caught-up").succeed();
        db.run("alter table \"it's odd\" replica identity full");
        cdc("run", "--logger-only", "--until-caught-up").succeed();
        configure(LAKE.replace("{sink", "{maps: [{table: public.it*, beforeImages: true}], sink"));

        followAdvice(failOnce("needs before images"));
        catchUp();
        List<Object> ids = new ArrayList<>();
        readAvro(record -> ids.add(record.get("id")));
        assertThat(ids).containsExactlyInAnyOrder(1, null, 1, 7);
    }

    @Test
    void aLostSlotInDirectMode() throws IOException {
        configure("direct: true\ninstances: {" + copy + "}");
        catchUp();
        await().ignoreExceptions().until(() -> {
            db.close();
            return db.slots().isEmpty();
        });
        db.run("delete from \"it's odd\"; insert into other values (1)");

        followAdvice(failOnce("is gone"));
        catchUp();
        assertThat(replica.values("select id from other union all select -id from \"it's odd\""))
                .containsExactly("1");
    }

    @Test
    void checkPrintsAScriptThatCanBePastedAndExcludeLeavesATableOut() throws IOException {
        db.run(
                "create table joined (a int not null unique); create table bag (a int); create table migrations (a int)");
        configure("exclude: [public.migrations]\ninstances: {" + copy + "}");

        Programs.Run check = cdc("check");
        assertThat(check.status()).isOne();
        db.run(check.out().substring(check.out().indexOf("\n-- ")));
        cdc("check").succeed();

        assertEqual();
        assertThat(replica.value("select to_regclass('migrations')")).isNull();
    }
}
