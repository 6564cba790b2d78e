package io.wakeline.cdc.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.kafka.testing.TestBroker;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the manual's files and commands for bad changes, personal data and the outbox. */
class ApplicationIT extends CommandFixture {
    private static final String UNFIT_FOR_XML = "insert into t values (1, 'a'), (2, E'\\x01'), (3, 'a')";

    private void configureWithTables(String rest) throws IOException {
        configure("");
        Path file = folder.resolve("cdc.yaml");
        Files.writeString(file, Files.readString(file).replace("tables: [public.*]\n", rest));
    }

    private Programs.Run running() {
        Programs.Run run = shell("exec cdc run cdc.yaml");
        await().atMost(PATIENCE).until(() -> run.error().contains("Running"));
        return run;
    }

    private String content(String directory, String ending) throws IOException {
        StringBuilder all = new StringBuilder();
        for (Path file : files(directory, ending)) {
            all.append(file.endsWith("lock") || Files.isDirectory(file) ? "" : Files.readString(file, ISO_8859_1));
        }
        return all.toString();
    }

    @Test
    @Tag("slow")
    void aRunningProcessSkipsStopsAndRestartsOneInstance() throws IOException {
        db.run("create table t (id int primary key, v text)");
        configure("instances: {lake: {sink: {type: file, format: xml, directory: out, rollInterval: 50ms}}}");
        catchUp();
        Programs.Run run = running();
        db.run(UNFIT_FOR_XML);
        await().atMost(PATIENCE).until(() -> run.error().contains("cdc skip"));

        assertThat(shell(block("sh", "failures", 1)).succeed().out()).contains("skips the insert public.t at");
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> content("out", ".xml").contains(">3<"));
        assertThat(content("out", ".xml")).contains(">1<").doesNotContain(">2<");

        cdc("stop").succeed();
        cdc("reset", "--to", "end").succeed();
        assertThat(Files.readString(folder.resolve("data/instances/lake/run.log")))
                .contains("Skipped the insert public.t at");
        db.run("insert into t values (4, 'a')");
        shell(block("sh", "failures", 0)).succeed();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> content("out", ".xml").contains(">4<"));
        assertThat(cdc("skip").status()).isOne();
        run.process().destroy();
        run.succeed();
    }

    @Test
    void aBadChangeGoesToTheDeadLetterSink() throws IOException {
        db.run("create table t (id int primary key, v text)", UNFIT_FOR_XML);
        configure(block("yaml", "failures", 0));
        catchUp();

        assertThat(content("out", ".xml")).contains(">1<", ">3<").doesNotContain(">2<");
        assertThat(JSON.readTree(content("dead", ".jsonl")).at("/after/change").asText())
                .contains("{\"id\":2,");
    }

    @Test
    void masksKeepValuesFromTheDiskAndAPurgeErasesAPerson() throws IOException {
        db.run("""
                create table person (id int primary key, name text, email text, phone text);
                insert into person values (42, 'to be erased', 'to be masked', 'to be masked'), (43, 'kept', null, null)""");
        configureWithTables(block("yaml", "privacy", 0) + LAKE);
        running();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> !files("out", ".avro").isEmpty());
        Instant between = OffsetDateTime.parse(db.value("select to_json(clock_timestamp()) #>> '{}'"))
                .toInstant();
        db.run("update person set phone = 'to be masked'", "delete from person where id = 42");
        LoggerControl.of(folder.resolve("data")).awaitCaughtUp();

        assertThat(content("data", "")).contains("to be erased", "withheld").doesNotContain("to be masked", SECRET);
        assertThat(shell("cdc extract cdc.yaml --key id=42 --from " + between)
                        .succeed()
                        .out()
                        .lines())
                .map(line -> JSON.readTree(line).get("op").asText())
                .containsExactly("update", "delete");
        assertThat(shell(block("sh", "privacy", 0)).succeed().out()).isEmpty();
        assertThat(content("data", "")).doesNotContain("to be erased");
    }

    @Test
    @Tag("slow")
    void anOutboxReachesKafka() throws IOException {
        TestBroker broker = TestBroker.shared();
        db.run(block("sql", "outbox", 0), "insert into outbox values (gen_random_uuid(), 'cart', 'old', 'made', '0')");
        configureWithTables(block("yaml", "outbox", 0).replace("localhost:9092", broker.address()));
        catchUp();
        db.run("insert into outbox values (gen_random_uuid(), 'cart', 'new', 'made', '{\"n\": 1}')");
        catchUp();

        assertThat(broker.records("outbox.event.cart"))
                .map(record -> new String(record.key(), UTF_8) + " " + new String(record.value(), UTF_8))
                .containsExactly("new {\"n\": 1}");
    }
}
