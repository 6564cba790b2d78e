package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.Verification;
import io.wakeline.cdc.testing.Released;
import io.wakeline.cdc.testkit.TestSource;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A release's log goes on with its row store, its masks and a half-done load. {@link #main} wrote the folder {@code
 * format-2-whole-rows} on the classes of 0.2.0 (commit e051616), and it is never written again.
 */
class ReleasedWholeRowsTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final String PEOPLE = "shop.people";
    private static final String ORDERS = "shop.orders";

    /** So long that an update which leaves it alone does not send it. */
    private static final String BIOGRAPHY = "b".repeat(2001);

    @TempDir
    Path folder;

    private final TestSource source = new TestSource().likePostgres();

    /** Writes the state of the classes at hand into an empty folder. */
    public static void main(String[] arguments) {
        ReleasedWholeRowsTest writer = new ReleasedWholeRowsTest();
        writer.folder = Path.of(arguments[0]);
        writer.history(() -> catchUp(writer.withPeople()));
        try (Pipeline pipeline =
                writer.pipeline().logger(logger -> logger.loadRate(1)).start()) {
            // Stops once the replica has the first chunk, before the second is due.
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .until(() -> !Queries.rows(writer.replica(), "select id from orders")
                            .isEmpty());
        }
        System.exit(0);
    }

    private void history(Runnable catchUp) {
        source.createTable(TableSchema.builder(PEOPLE)
                .column("id", ValueKind.INT32)
                .column("email", ValueKind.TEXT)
                .column("phone", ValueKind.TEXT)
                .column("card", ValueKind.TEXT)
                .column("biography", ValueKind.TEXT)
                .key("id")
                .build());
        source.insert(PEOPLE, 1, "ann@example.com", "555", "4111", BIOGRAPHY);
        source.createTable(TableSchema.builder(ORDERS)
                .column("id", ValueKind.INT32)
                .column("status", ValueKind.TEXT)
                .key("id")
                .build());
        IntStream.range(0, 5).forEach(id -> source.insert(ORDERS, id, "new"));
        catchUp.run();
    }

    private Pipeline.Builder withPeople() {
        return Pipeline.builder(folder.resolve("data"))
                .source(source)
                .register(CaptureRegistration.of(PEOPLE)
                        .wholeRows()
                        .withMask("email", Mask.hmac("a key for this test"))
                        .withMask("phone", Mask.constant("withheld"))
                        .withMask("card", Mask.of("last digit", card -> "*" + card.substring(3))))
                .publish("replica", JdbcSink.builder(replica()).build());
    }

    private Pipeline.Builder pipeline() {
        return withPeople().register(CaptureRegistration.of(ORDERS).wholeRows()).logger(logger -> logger.chunkRows(2));
    }

    private static void catchUp(Pipeline.Builder builder) {
        try (Pipeline pipeline = builder.start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
    }

    private String replica() {
        return "jdbc:sqlite:" + folder.resolve("replica.db");
    }

    private List<String> logged(String table) {
        try (Extraction all = Extraction.builder(ChangeLog.open(folder.resolve("data")))
                .include(table)
                .batch()) {
            return all.stream()
                    .map(change -> change.operation() + " " + change.before() + change.after())
                    .map(line -> line.replace(BIOGRAPHY, "long"))
                    .toList();
        }
    }

    @Test
    void theLoadGoesOnAtItsCursorAndChangesAreFilledFromTheRowStoreAndMaskedAsBefore() throws IOException {
        Released.copy("format-2-whole-rows", folder);
        history(() -> {});
        assertThat(logged(ORDERS)).containsExactly("load {}{id=0, status=new}");

        source.update(PEOPLE, 1, "ann@example.com", "556", "4112", BIOGRAPHY);
        catchUp(pipeline());
        source.delete(ORDERS, 0);
        catchUp(pipeline());

        String ann = "{id=1, email=40481545d5f8e38022ef8d09667120b096c2566eb27f44deffb36242365f2086,"
                + " phone=withheld, card=*1, biography=long}";
        assertThat(logged(PEOPLE)).containsExactly("load {}" + ann, "update " + ann + ann.replace("*1", "*2"));
        assertThat(logged(ORDERS))
                .containsExactly(
                        "load {}{id=0, status=new}",
                        "load {}{id=1, status=new}",
                        "load {}{id=2, status=new}",
                        "load {}{id=3, status=new}",
                        "load {}{id=4, status=new}",
                        "delete {id=0, status=new}{}");
        assertThat(Queries.rows(replica(), "select id from orders")).containsExactly("1", "2", "3", "4");
        assertThat(Queries.rows(replica(), "select card, length(biography) from people"))
                .containsExactly("*2|2001");
        assertThat(Verification.of(folder.resolve("data")).isSound()).isTrue();
    }
}
