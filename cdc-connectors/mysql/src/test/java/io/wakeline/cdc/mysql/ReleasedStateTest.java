package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.testing.Released;
import io.wakeline.cdc.testkit.testing.Captured;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A release's log goes on from its GTIDs, table definitions and prepared transactions. {@link #main} wrote the folder
 * {@code format-2} on the classes of 0.2.0 (commit e051616), and it is never written again.
 */
@Tag("slow")
class ReleasedStateTest {
    private static final String FIXED_TIME = "set timestamp = 1790000000";

    /** Writes the state of the classes at hand into an empty folder. */
    public static void main(String[] arguments) {
        try (TestMariaDb server = new TestMariaDb()) {
            Maria shop = new Maria(server, "shop");
            history(shop, () -> shop.capture(Path.of(arguments[0]), "t").catchUp());
        }
        System.exit(0);
    }

    /** On any new server, this gives the same GTIDs and commit times, by which the source knows its server. */
    private static void history(Maria shop, Runnable catchUp) {
        new Maria(shop.server(), "").run(FIXED_TIME, "create database shop");
        shop.run(
                FIXED_TIME,
                "create table t (id int primary key, gone int, mood enum('sad', 'glad'))",
                "insert into t values (1, 0, 'sad')");
        catchUp.run();
        shop.run(
                FIXED_TIME,
                "alter table t drop gone",
                "insert into t values (2, 'glad')",
                "xa start 'open'",
                "insert into t values (3, 'sad')",
                "xa end 'open'",
                "xa prepare 'open'");
        catchUp.run();
    }

    @Test
    void aLogOfFormatTwoGoesOnWithNoLoad(@TempDir Path directory) throws IOException {
        Released.copy("format-2", directory);
        try (TestMariaDb server = new TestMariaDb()) {
            Maria shop = new Maria(server, "shop");
            history(shop, () -> {});
            // The session that prepared the transaction owns it until the server has noticed its end.
            await().atMost(Replica.PATIENCE).ignoreExceptions().untilAsserted(() -> shop.run("xa commit 'open'"));
            shop.run("alter table t rename column mood to feeling", "update t set feeling = 'glad' where id = 1");

            Captured log = shop.capture(directory, "t").catchUp();

            assertThat(log.lines())
                    .containsExactly(
                            "load [][1 0 sad]", "insert [][2 glad]", "insert [][3 sad]", "update [1 sad][1 glad]");
            assertThat(log.changes().get(3).schema().columns())
                    .map(column -> column.id() + " " + column.name())
                    .containsExactly("1 id", "3 feeling");
        }
    }
}
