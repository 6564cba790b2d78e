package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.files.FileSinks;
import io.wakeline.cdc.jdbc.JdbcSink;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The log's directory is lost, and a row is deleted meanwhile. */
class RecoveryTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final TestDatabase db = TestServer.shared().newDatabase();
    private final Set<Object> cache = ConcurrentHashMap.newKeySet();

    @TempDir
    Path folder;

    @BeforeEach
    void fill() {
        db.run("create table t (id int primary key); insert into t values (1), (2)");
    }

    @AfterEach
    void freeSlots() {
        db.close();
    }

    private Pipeline.Builder capture(String directory, boolean direct) {
        return direct
                ? Pipeline.builder(
                        DirectSource.of(folder.resolve(directory), db.source().build(), "public.*"))
                : Pipeline.builder(folder.resolve(directory))
                        .source(db.source().build())
                        .register("public.*");
    }

    private Pipeline.Builder withEverySink(Pipeline.Builder pipeline) {
        return pipeline.publish(
                        "files", FileSinks.jsonLines(folder.resolve("out")).build())
                .publish("replica", JdbcSink.builder(replica()).build())
                .publish(
                        "cache",
                        Handlers.builder()
                                .on("public.t", Row.class, event -> {
                                    if (event.kind() == RowEvent.Kind.CLEAR) {
                                        cache.clear();
                                    } else {
                                        cache.add(event.row().value("id"));
                                    }
                                })
                                .build());
    }

    private String replica() {
        return "jdbc:sqlite:" + folder.resolve("replica.db");
    }

    private static void catchUp(Pipeline.Builder builder) {
        try (Pipeline pipeline = builder.start()) {
            pipeline.awaitCaughtUp(PATIENCE);
        }
    }

    private void runAndLose(Supplier<Pipeline.Builder> pipeline, String directory) throws IOException {
        catchUp(pipeline.get());
        db.run("insert into t values (3)");
        catchUp(pipeline.get());
        await().until(() -> db.values(
                        "select 1 from pg_replication_slots where active and database = current_database()")
                .isEmpty());
        DurableFiles.deleteTree(folder.resolve(directory));
        db.run("delete from t where id = 1; alter table t add v int");
    }

    private void requireEqualTargets(int slots) throws IOException {
        List<Integer> inFiles = new ArrayList<>();
        for (Path file : DurableFiles.list(folder.resolve("out/public.t"))) {
            for (String line : Files.readAllLines(file)) {
                JsonNode change = new ObjectMapper().readTree(line);
                if (change.get("op").asText().equals("truncate")) {
                    inFiles.clear();
                } else {
                    inFiles.add(change.get("after").get("id").asInt());
                }
            }
        }
        assertThat(inFiles).containsExactly(2, 3);
        assertThat(Queries.rows(replica(), "select id from t order by 1")).containsExactly("2", "3");
        assertThat(cache).containsExactlyInAnyOrder(2, 3);
        assertThat(db.slots()).hasSize(slots);
        assertThat(db.values("select pubname from pg_publication")).hasSize(slots);
    }

    @Test
    void afterARefusedStartADropNamesTheSlotThatStaysAndRecoveryEndsTheAlarm() throws IOException {
        Supplier<Pipeline.Builder> pipeline = () -> capture("data", false);
        Path data = folder.resolve("data");
        runAndLose(pipeline, "data");
        assertThatThrownBy(() -> catchUp(pipeline.get())).hasMessageContaining("recover");

        assertThatThrownBy(() -> ChangeLogger.drop(data, db.source().build()))
                .hasMessageContainingAll("still keeps", db.slots().get(0));
        pipeline.get().recover();
        assertThat(Monitor.builder(data).snapshot().alarms())
                .noneMatch(alarm -> alarm.toString().contains("recover"));
        assertThat(ChangeLogger.drop(data, db.source().build())).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStartIsRefusedUntilTheTargetsAreTakenOver(boolean direct) throws IOException {
        Supplier<Pipeline.Builder> pipeline = () -> withEverySink(capture("data", direct));
        runAndLose(pipeline, "data");
        assertThatThrownBy(() -> catchUp(pipeline.get())).hasMessageContainingAll("lost its directory", "recover()");

        assertThat(pipeline.get().recover()).hasSize(direct ? 3 : 1);
        catchUp(pipeline.get());

        requireEqualTargets(direct ? 3 : 1);
    }

    @Test
    void theSinksShowTheLossIfTheSourceDoesNot() throws IOException {
        Supplier<Pipeline.Builder> pipeline = () -> withEverySink(capture("data", false));
        runAndLose(pipeline, "data");
        db.close();
        assertThatThrownBy(() -> catchUp(pipeline.get()))
                .hasMessageContainingAll("The target of instance files", "The target of instance replica", "recover()");

        pipeline.get().recover();
        catchUp(pipeline.get());

        requireEqualTargets(1);
        assertThatThrownBy(pipeline.get()::recover).hasMessageContaining("This log is in use");
    }

    @Test
    void aLogFromAnotherPlaceIsKnownByItsIdleSlotAndItsTargets() throws IOException {
        runAndLose(() -> withEverySink(capture("old", false)), "old");
        LogId lost = db.source().build().streams().get(0).log();
        Supplier<Pipeline.Builder> pipeline = () -> withEverySink(capture("new", false));
        String remedy = "recover(LogId.parse(\"" + lost + "\"))";
        assertThatThrownBy(() -> catchUp(pipeline.get())).hasMessageContaining(remedy);
        assertThatThrownBy(pipeline.get()::recover).hasMessageContainingAll("Nothing was changed", remedy);
        pipeline.get().recover(lost);
        catchUp(pipeline.get());

        requireEqualTargets(1);
    }

    @Test
    void anotherPipelineMayShareTheSourceAndAReplicaAndIsLeftAlone() throws IOException {
        db.run("create schema other; create table other.u (id int primary key)");
        Supplier<Pipeline.Builder> sibling = () -> Pipeline.builder(folder.resolve("sibling"))
                .source(db.source().build())
                .register("other.*")
                .publish("replica", JdbcSink.builder(replica()).build());
        catchUp(sibling.get());
        Supplier<Pipeline.Builder> pipeline = () -> withEverySink(capture("data", false));
        runAndLose(pipeline, "data");

        pipeline.get().recover();
        catchUp(pipeline.get());
        assertThatThrownBy(pipeline.get()::recover).hasMessageContaining("may be another pipeline's");
        db.run("insert into other.u values (1)");
        catchUp(sibling.get());

        requireEqualTargets(2);
        assertThat(Queries.rows(replica(), "select id from u")).containsExactly("1");
    }

    @Test
    void aResetOfANamedInstanceLeavesTheRunningOneAlone() {
        DirectSource source = DirectSource.named("shop", db.source().build(), "public.*");
        Supplier<Publisher.Builder> instance =
                () -> Publisher.builder(source).sink(JdbcSink.builder(replica()).build());
        try (Publisher running = instance.get().start()) {
            running.awaitCaughtUp(PATIENCE);
            assertThatThrownBy(Publisher.builder(
                                    DirectSource.named("shop", db.source().build(), "public.*"))
                            .sink(JdbcSink.builder(replica()).build())::reset)
                    .hasMessageContaining("no history");
            db.run("insert into t values (3)");
            running.awaitCaughtUp(PATIENCE);
        }
        assertThat(Queries.rows(replica(), "select count(*) from t")).containsExactly("3");
    }
}
