package io.wakeline.cdc.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CommandIT extends CommandFixture {
    @BeforeEach
    void createTables() throws IOException {
        db.run(
                "create table orders (id int primary key, total numeric(6,2)); create table notes (id int primary key)",
                "insert into orders values (1, 1.5); insert into notes values (7)");
        configure(LAKE);
    }

    @Test
    void runsExtractsAndDrops() throws IOException {
        assertThat(catchUp().out()).isEmpty();
        db.run("update orders set total = null");
        catchUp();

        List<String> lines = cdc("extract", "--table", "public.orders")
                .succeed()
                .out()
                .lines()
                .toList();
        assertThat(lines).hasSize(2);
        assertThat(lines.get(0))
                .endsWith(
                        "\"table\":\"public.orders\",\"op\":\"load\",\"before\":null,\"after\":{\"id\":1,\"total\":\"1.50\"}}");
        assertThat(lines.get(1))
                .endsWith("\"op\":\"update\",\"before\":{\"id\":1},\"after\":{\"id\":1,\"total\":null}}");
        assertThat(cdc(
                                "extract",
                                "--from",
                                JSON.readTree(lines.get(0)).get("position").asText())
                        .succeed()
                        .out())
                .isEqualTo(lines.get(1) + "\n");
        assertThat(files("out", ".avro")).hasSize(3);

        cdc("drop").succeed();
        assertThat(db.slots()).isEmpty();
    }

    @Test
    @Tag("slow")
    void aDefaultThatFillsOldRowsIsExtractedAndStaysInLaterAvroSchemas() throws IOException {
        catchUp();
        db.run("alter table notes add plan text default 'starter'");
        catchUp();
        db.run(
                "alter table notes alter plan set default 'pro'",
                "alter table notes rename plan to tier",
                "insert into notes values (8, null)");
        catchUp();

        assertThat(cdc("extract").succeed().out())
                .containsOnlyOnce(
                        "\"table\":\"public.notes\",\"op\":\"backfill\",\"before\":null,\"after\":{\"plan\":\"starter\"}}");
        List<Path> files = files("out/public.notes", ".avro");
        List<String> tiers = new ArrayList<>();
        try (var newest = new DataFileStream<GenericRecord>(
                Files.newInputStream(files.get(files.size() - 1)), new GenericDatumReader<>())) {
            for (Path file : files) {
                try (var records = new DataFileStream<GenericRecord>(
                        Files.newInputStream(file), new GenericDatumReader<>(newest.getSchema()))) {
                    records.forEach(record -> tiers.add(record.get("id") + "=" + record.get("tier")));
                }
            }
        }
        assertThat(tiers).containsExactly("7=starter", "8=null");
    }

    @Test
    void anotherProcessFollowsAndSigtermStopsBothCleanly() {
        Programs.Run follower = cdc("extract", "--follow");
        Programs.Run logger = cdc("run");
        await().atMost(PATIENCE).until(() -> follower.out().lines().count() == 2);
        db.run("insert into notes values (8)");
        await().atMost(PATIENCE).until(() -> follower.out().lines().count() == 3);
        Programs.Run second = cdc("run");
        assertThat(second.status()).isOne();
        assertThat(second.error()).contains("already running");

        logger.process().destroy();
        follower.process().destroy();

        assertThat(logger.succeed().error() + follower.succeed().error()).doesNotContain("Exception", "ERROR", "WARN");
    }

    @Test
    @Tag("slow")
    void aValueThatAvroCannotHoldStopsTheInstanceUntilItIsMappedAsText() throws IOException {
        catchUp();
        db.run("insert into orders values (2, 'NaN')");
        Programs.Run stopped = cdc("run", "--until-caught-up");
        assertThat(stopped.status()).isOne();
        assertThat(stopped.error()).contains("maps: [{table: public.orders, text: [total]}]");

        configure(LAKE.replace("{sink", "{maps: [{table: public.orders, text: [total]}], sink"));
        db.run("insert into notes values (8)");
        catchUp();
        List<String> rows = new ArrayList<>();
        readAvro(record -> rows.add(record.get("id") + (record.get("id").equals(2) ? "=" + record.get("total") : "")));
        assertThat(rows).containsExactly("7", "8", "1", "2=NaN");
    }

    @Test
    @Tag("slow")
    void changesRegistrationsOfARunningLoggerAndVerifiesItsLog() throws IOException {
        Files.writeString(folder.resolve("groups.cfg"), "GROUP=quiet\r\nreg=NOTES\r\n");
        configure("groups: groups.cfg");
        Programs.Run logger = cdc("run");
        await().atMost(PATIENCE).until(() -> logger.error().contains("Running"));
        cdc("registration suspend", "orders").succeed();
        assertThat(cdc("registration list").succeed().out())
                .containsPattern("public.orders +public.orders +suspended +part +all");
        assertThat(db.values("select tablename from pg_publication_tables")).containsExactly("notes");
        db.run("insert into orders values (2, 0)");
        logger.kill();
        cdc("registration activate", "orders").succeed();
        catchUp();
        List<String> orders = new ArrayList<>();
        extract(change -> orders.add(change.get("op").asText() + change.at("/after/id")));
        assertThat(orders).containsExactly("load7", "load1", "truncate", "load1", "load2");

        assertThat(cdc("verify").succeed().out()).startsWith("The log is sound");
        Path segment = files("data/log/quiet", ".seg").get(0);
        Files.write(segment, new byte[] {-1}, StandardOpenOption.WRITE);
        Programs.Run damaged = cdc("verify");
        assertThat(damaged.status()).isOne();
        assertThat(damaged.out()).contains(segment + " is damaged at offset 0");
    }

    @Test
    @Tag("slow")
    void anInstanceInAProcessOfItsOwnStopsAtAnIncompatibleSchemaAndCanBeReset() throws IOException {
        Programs.Run logger = cdc("run", "--logger-only");
        await().atMost(PATIENCE).until(() -> logger.error().contains("Running"));
        cdc("run", "--instance", "lake", "--until-caught-up").succeed();
        db.run("alter table orders alter total type numeric(9,3)");
        assertThat(cdc("run", "--instance", "lake", "--until-caught-up").status())
                .isOne();
        assertThat(cdc("schema report").succeed().out()).contains("lake public.orders refused {");

        assertThat(cdc("schema reset").succeed().out()).isEqualTo("lake public.orders accepted\n");
        cdc("reset", "--to", "start").succeed();
        cdc("run", "--instance", "lake", "--until-caught-up").succeed();
        List<Object> ids = new ArrayList<>();
        readAvro(record -> ids.add(record.get("id")));
        assertThat(ids).containsExactly(7, 7, 1, 1, null, 1);
    }

    @Test
    void mistakesExitWithTwoAndFailuresWithOneAndNeitherShowsAStackTrace() throws IOException {
        db.run("create table keyless (a int)");
        Programs.Run refused = cdc("run");
        assertThat(refused.status()).isOne();
        assertThat(refused.error()).contains("REPLICA IDENTITY FULL").doesNotContain("\tat ");
        assertThat(cdc("extract", "--from", "yesterday").status()).isEqualTo(2);
        Programs.Run stray = cdc("run", "jdbc:postgresql://host/db?password=hunter2");
        assertThat(stray.status()).isEqualTo(2);
        assertThat(stray.error()).contains("Unmatched").doesNotContain("hunter2");

        configure("colour: blue");
        Programs.Run wrong = cdc("run");
        assertThat(wrong.status()).isEqualTo(2);
        assertThat(wrong.error()).contains("cdc.yaml:4: 'colour' is not a key").hasLineCount(1);
    }
}
