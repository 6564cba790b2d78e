package io.wakeline.cdc.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.HashMultiset;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The search index follows a real PostgreSQL, in a process that is killed again and again. */
@Tag("slow")
class SearchIndexSinkTest {
    private static final int ROWS = 3000;
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @TempDir
    Path folder;

    /** The pipeline, in small chunks so that a kill meets a load. */
    public static void main(String[] args) {
        Pipeline.builder(Path.of("data"))
                .source(PostgresSource.builder(args[0]).user("postgres").build())
                .register(CaptureRegistration.of("public.articles").wholeRows())
                .logger(logger -> logger.chunkRows(200).loadRate(3000))
                .publish("search", new SearchIndexSink(URI.create(args[1]), "articles"))
                .start()
                .await();
    }

    @Test
    void staysEqualAndIsNeverPartialThroughKillsMigrationsAndReloads() throws Exception {
        try (TestDatabase db = TestServer.shared().newDatabase()) {
            db.run("""
                    create table articles (id int, shelf int, title text, primary key (id, shelf)) partition by list (shelf);
                    create table kept partition of articles for values in (0);
                    create table old partition of articles for values in (1);
                    insert into articles select generate_series(1, 50), 1, 'old'""", "insert into articles select n, 0, 'title ' || n from generate_series(1, " + ROWS + ") n");
            Process process = start(db);
            AtomicBoolean done = new AtomicBoolean();
            try {
                awaitEqual(db);
                CompletableFuture<Long> fewest = CompletableFuture.supplyAsync(() -> fewestSeen(done));
                Random random = new Random(1);
                for (Runnable step : List.<Runnable>of(
                        () -> db.run("alter table articles rename title to headline"),
                        () -> db.run("alter table articles add language text default 'en'"),
                        () -> db.run("drop table old"),
                        () -> Publisher.builder(ChangeLog.open(folder.resolve("data")))
                                .name("search")
                                .reload("public.articles"))) {
                    step.run();
                    db.run("update articles set headline = headline || '!' where id % 100 = " + random.nextInt(100));
                    await().atMost(PATIENCE)
                            .pollInterval(Duration.ofMillis(20))
                            .until(() -> isLoading() || isEqual(db));
                    process.destroyForcibly().waitFor();
                    db.run("update articles set id = id + 10000 where shelf = 0 and id = "
                            + (1 + random.nextInt(ROWS)));
                    process = start(db);
                    awaitEqual(db);
                }
                done.set(true);

                // A changed key is a delete and a put, which a search may find half done.
                assertThat(fewest.join()).isGreaterThanOrEqualTo(ROWS - 1);
            } finally {
                done.set(true);
                process.destroyForcibly().waitFor();
            }
        }
    }

    private Process start(TestDatabase db) throws IOException {
        return new ProcessBuilder(
                        Programs.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SearchIndexSinkTest.class.getName(),
                        db.url(),
                        TestOpenSearch.address().toString())
                .directory(folder.toFile())
                .inheritIO()
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private static long fewestSeen(AtomicBoolean done) {
        long fewest = Long.MAX_VALUE;
        try {
            while (!done.get()) {
                JsonNode answer = TestOpenSearch.post("articles/_count");
                // A search that meets the deletion of the old index fails, and is no partial result.
                if (answer.at("/_shards/successful").asInt() > 0) {
                    fewest = Math.min(fewest, answer.path("count").asLong());
                }
            }
        } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
        return fewest == Long.MAX_VALUE ? -1 : fewest;
    }

    private static boolean isLoading() throws Exception {
        return !TestOpenSearch.documents("articles-hidden").isEmpty();
    }

    private static void awaitEqual(TestDatabase db) {
        await().atMost(PATIENCE).until(() -> isEqual(db) && !isLoading());
    }

    private static boolean isEqual(TestDatabase db) throws Exception {
        List<Map<String, Object>> rows = new ObjectMapper()
                .readValue(db.value("select json_agg(articles) from articles"), new TypeReference<>() {});
        return HashMultiset.create(rows).equals(HashMultiset.create(TestOpenSearch.documents("articles")));
    }
}
