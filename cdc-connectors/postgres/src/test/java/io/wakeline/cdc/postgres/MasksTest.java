package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.Verification;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MasksTest extends PostgresFixture {
    private static final String KEY = "the-key-itself";
    private static final String PRIVATE = "private";

    private ChangeLogger.Builder masked(Mask mask) {
        return logger().register(CaptureRegistration.of("public.person").withMask("EMAIL", mask));
    }

    /** Also reads the files that a running logger has open. */
    private void assertNoFileHolds(String... texts) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(each -> Files.isRegularFile(each) && !each.endsWith("lock"))
                    .toList()) {
                assertThat(new String(Files.readAllBytes(file), ISO_8859_1))
                        .as("%s", file)
                        .doesNotContain(texts);
            }
        }
    }

    @Test
    void aKeyedHashKeepsKeysAndJoinsAndIsTheOneThatTheServerComputes() throws IOException {
        db.run("""
                create extension pgcrypto;
                create table person (email char(20) primary key, pay numeric(6,2), note text);
                create table visit (id int primary key, email text, pay bigint);
                insert into person values ('private@a', 70, 'private'); insert into visit values (1, 'private@a', 70)""");
        Supplier<ChangeLogger.Builder> logger = () -> ChangeLogger.builder(directory)
                .source(db.source().build())
                .register(CaptureRegistration.of("public.person")
                        .withMask("email", Mask.hmac(KEY))
                        .withMask("pay", Mask.hmac(KEY))
                        .withMask("note", Mask.constant("-")))
                .register(CaptureRegistration.of("public.visit")
                        .withMask("email", Mask.hmac(KEY))
                        .withMask("pay", Mask.hmac(KEY)));
        sync(logger.get());
        db.run("update person set email = 'private@b', note = null");
        sync(logger.get());

        String a = db.value("select encode(hmac('private@a', '" + KEY + "', 'sha256'), 'hex')");
        String b = db.value("select encode(hmac('private@b', '" + KEY + "', 'sha256'), 'hex')");
        String pay = db.value("select encode(hmac('70', '" + KEY + "', 'sha256'), 'hex')");
        assertThat(story())
                .containsExactly(
                        "load person {email=" + a + ", pay=" + pay + ", note=-}",
                        "load visit {id=1, email=" + a + ", pay=" + pay + "}",
                        "update person {email=" + a + "} {email=" + b + ", pay=" + pay + ", note=NULL}");
        assertNoFileHolds(PRIVATE, KEY);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "create table person (email text primary key)",
                "create table person (email text); alter table person replica identity full"
            })
    void noCursorOrSpoolOfALoadShowsAValueAndTheLoadSurvivesARestart(String table) throws IOException {
        db.run(table, "insert into person select 'private' || g from generate_series(1, 300) g");
        try (ChangeLogger logger =
                masked(Mask.hmac(KEY)).chunkRows(10).loadRate(50).start()) {
            await().until(() -> changes().size() > 20);
            db.run("update person set email = 'private' where email = 'private1'");
            assertNoFileHolds(PRIVATE);
        }
        sync(masked(Mask.hmac(KEY)).chunkRows(100));

        Set<Row> copy = new HashSet<>();
        for (Change change : changes()) {
            if (change.operation() == Operation.TRUNCATE) {
                copy.clear();
            } else if (!change.stale()) {
                copy.remove(change.before());
                copy.add(change.after());
            }
        }
        assertThat(copy).hasSize(300);
        assertNoFileHolds(PRIVATE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "alter table person rename email to mail",
                "alter table person rename email to mail; alter table person add email text",
                "alter table person rename email to x; alter table person rename note to email; alter table person rename x to note",
                "alter table person rename to people"
            })
    void aMigrationThatWouldLetAValueThroughStopsTheTable(String migration) throws IOException {
        db.run(
                "create table person (id int primary key, email text, note text); insert into person values (1, 'private')");
        sync(masked(Mask.hmac(KEY)));
        String table = migration.endsWith("people") ? "people" : "person";
        db.run(migration + "; insert into " + table + " values (2, 'private')");

        assertThatThrownBy(() -> sync(masked(Mask.hmac(KEY)))).hasMessageContaining("mask");
        assertNoFileHolds(PRIVATE);
    }

    @Test
    void aMaskedTableThatBecomesAPartitionIsNotCapturedInClearAsItsParent() throws IOException {
        db.run("""
                create table parent (id int primary key, email text) partition by range (id);
                create table person (id int primary key, email text); insert into person values (1, 'private')""");
        sync(masked(Mask.hmac(KEY)));
        db.run(
                "alter table parent attach partition person for values from (0) to (9)",
                "insert into parent values (2, 'private')");

        for (int run = 0; run < 2; run++) {
            assertThatThrownBy(() -> sync(masked(Mask.hmac(KEY))))
                    .hasMessageContaining("register it by name with the same masks");
        }
        assertNoFileHolds(PRIVATE);
    }

    @Test
    void aMaskedColumnIsKnownAgainWhenItsTableComesBackUnderItsName() throws IOException {
        db.run("create table person (id int primary key, email text); insert into person values (1, 'private')");
        sync(masked(Mask.hmac(KEY)));
        db.run("alter table person rename to away");
        assertThatThrownBy(() -> sync(masked(Mask.hmac(KEY)))).hasMessageContaining("public.away");
        db.run(
                "alter table away rename email to mail; alter table away add email text; alter table away rename to person");

        assertThatThrownBy(() -> sync(masked(Mask.hmac(KEY)))).hasMessageContaining("was masked as email");
        assertNoFileHolds(PRIVATE);
    }

    @Test
    void theMasksOfEveryPatternApplyAndAMistypedOneStopsTheStart() throws IOException {
        db.run(
                "create table person (id int primary key, email text, ssn text); insert into person values (1, 'private', 'private')");
        Function<String, ChangeLogger.Builder> withSecond = pattern -> masked(Mask.constant("-"))
                .register(CaptureRegistration.of(pattern).withMask("ssn", Mask.constant("-")));
        sync(withSecond.apply("*.pers*"));
        assertThat(story()).containsExactly("load person {id=1, email=-, ssn=-}");

        db.run("insert into person values (2, 'private', 'private')");
        assertThat(withSecond.apply("*.preson").check())
                .singleElement()
                .asString()
                .contains("Check the name");
        assertThatThrownBy(() -> sync(withSecond.apply("*.preson")))
                .hasMessageContaining("*.preson has masks and matches no table");
        assertNoFileHolds(PRIVATE);
    }

    @Test
    void aChangedMaskLoadsTheTableAgainAndTheSameOneDoesNot() {
        db.run("create table person (id int primary key, email text); insert into person values (1, 'abc')");
        Stream.of(
                        Mask.of("1", text -> text.substring(2)),
                        Mask.of("1", text -> text.substring(2)),
                        Mask.of("2", text -> text.substring(1)))
                .forEach(mask -> sync(masked(mask)));
        sync();

        assertThat(story())
                .containsExactly(
                        "load person {id=1, email=c}",
                        "truncate person",
                        "load person {id=1, email=bc}",
                        "truncate person",
                        "load person {id=1, email=abc}");
    }

    @Test
    void aMaskThatFailsStopsCaptureWithoutShowingOrLosingTheValue() throws IOException {
        db.run("create table person (id int primary key, email text)");
        Mask failing = Mask.of("1", text -> Integer.toString(Integer.parseInt(text)));
        sync(masked(failing));
        db.run("insert into person values (1, 'private')");

        assertThatThrownBy(() -> sync(masked(failing)))
                .hasMessageContainingAll("mask of column email of public.person", "NumberFormatException")
                .hasMessageNotContaining(PRIVATE);
        assertNoFileHolds(PRIVATE);
        sync(masked(Mask.of("1", text -> "mended")));
        assertThat(story()).containsExactly("insert person {id=1, email=mended}");
    }

    @Test
    void whatCannotBeMaskedSafelyIsRefused() {
        db.run("create table person (email text primary key)");
        assertThat(masked(Mask.constant("x")).check())
                .singleElement()
                .asString()
                .contains("a constant cannot mask it");
        try (ChangeLogger logger = masked(Mask.hmac(KEY)).start()) {
            assertThatThrownBy(() -> logger.control().register(CaptureRegistration.of("public.person")))
                    .hasMessageContaining("can only be given to the logger's builder");
        }
    }

    @Test
    void aPurgeLeavesNothingOfARowThatWasDeletedAndWaitsForEveryConsumer() throws IOException {
        db.run(
                "create table person (email text primary key); insert into person select 'private' || g from generate_series(1, 30) g");
        try (ChangeLogger logger = logger().chunkRows(5).start()) {
            Publisher.Builder slow =
                    Publisher.builder(logger.log()).name("slow").sink(change -> {});
            slow.runBatch();
            logger.awaitCaughtUp(PATIENCE);
            db.run("delete from person");
            logger.awaitCaughtUp(PATIENCE);
            assertThatThrownBy(() ->
                            logger.control().withTimeout(Duration.ofSeconds(2)).purge())
                    .hasMessageContaining("consumer slow");
            assertThat(changes()).hasSize(60);

            slow.runBatch();
            logger.control().purge();
            assertNoFileHolds(PRIVATE);
            db.run("insert into person values ('later')");
        }
        sync();
        assertThat(story()).containsExactly("insert person {email=later}");
        assertThat(Verification.of(directory).isSound()).isTrue();
    }
}
