package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Several processes with one configuration. */
@Tag("slow")
class DeployIT extends CommandFixture {
    private final TestDatabase replica = TestServer.shared().newDatabase();

    private String copy(String instance) {
        return "instances: {" + instance + ": {sink: {type: jdbc, url: '" + replica.url() + "', user: postgres}}}\n";
    }

    private void awaitLine(Programs.Run run, String text) {
        await().atMost(PATIENCE).until(() -> run.error().contains(text));
    }

    private void awaitRows(String... ids) {
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> replica.values("select id from t order by 1").equals(List.of(ids)));
    }

    @Test
    void aNamedPipelineIsWatchedAndDroppedFromAnyProcess() throws IOException {
        db.run("create table t (id int primary key); insert into t values (1)");
        configureNamed("", copy("copy"));
        Programs.Run first = cdc("run");
        awaitRows("1");
        Programs.Run second = cdc("run");
        awaitLine(second, "stands by");

        assertThat(cdc("status").succeed().out())
                .containsPattern("copy +running")
                .contains("Source: retains");
        try (TestDatabase other = TestServer.shared().newDatabase()) {
            Path file = Files.writeString(
                    elsewhere.resolve("other.yaml"),
                    Files.readString(folder.resolve("cdc.yaml"))
                            .replace("'" + db.url() + "'", "'" + other.url() + "'"));
            Programs.Run check =
                    start(List.of(Programs.JAVA, "-jar", System.getProperty("cdc.jar"), "check", file.toString()));
            assertThat(check.status()).isOne();
            assertThat(check.out()).contains("belongs to another database");
        }
        Programs.Run refused = cdc("drop");
        assertThat(refused.status()).isOne();
        assertThat(refused.error()).contains("is running at 127.0.0.1");

        replica.run("delete from t");
        cdc("reload", "public.t").succeed();
        awaitRows("1");

        first.process().destroy();
        second.process().destroy();
        first.succeed();
        second.succeed();
        Programs.Run status = cdc("status");
        assertThat(status.status()).isOne();
        assertThat(status.out()).contains("No process runs it, and the source keeps");
        assertThat(files("", "")).containsExactlyInAnyOrder(folder, folder.resolve("cdc.yaml"));

        cdc("drop").succeed();
        assertThat(db.slots()).isEmpty();
        assertThat(db.values("select 1 from pg_publication")).isEmpty();
    }

    @Test
    void aSecondProcessOnOneDiskWaitsForTheLockAndWhatIsLeftBehindIsNamed() throws IOException {
        db.run("create table t (id int primary key); insert into t values (1)");
        configure("waitForLock: true\n" + copy("copy"));
        Programs.Run first = cdc("run");
        awaitRows("1");
        Programs.Run second = cdc("run");
        awaitLine(second, "Instance copy runs in another process");
        db.run("insert into t values (2)");
        awaitRows("1", "2");

        first.process().destroy();
        first.succeed();
        db.run("insert into t values (3)");
        awaitRows("1", "2", "3");
        second.process().destroy();
        second.succeed();
        assertThat(db.slots()).hasSize(1);

        configure(LAKE);
        assertThat(cdc("check").succeed().out())
                .contains("Instance copy is not in this configuration, and still holds the log")
                .doesNotContain("pg_drop_replication_slot");

        Files.move(folder.resolve("data"), folder.resolve("lost"));
        String log = db.slots().get(0).substring("wakeline_".length());
        Programs.Run check = cdc("check");
        assertThat(check.status()).isOne();
        assertThat(check.out()).contains("keeps the changes for log " + log, "cdc recover");
        Programs.Run refused = cdc("run", "--until-caught-up");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.error()).contains("keeps the changes for log " + log, "cdc recover");
    }
}
