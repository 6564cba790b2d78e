package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.Captured;
import io.wakeline.cdc.testkit.testing.ReadingHooks;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What only MySQL has, or has differently from version to version. */
@Tag("slow")
class MySqlVersionsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "8.0, mysql_native_password, disable",
        "8.0, caching_sha2_password, disable",
        "8.4, caching_sha2_password, disable",
        "9.6, caching_sha2_password, disable",
        "9.6, caching_sha2_password, trust"
    })
    void aUserWithTheManualsGrantsLogsIn(String version, String plugin, String sslMode) {
        Maria database = Maria.on(version);
        String user = database.name();
        database.run(
                "create table t (id int primary key); insert into t values (1)",
                "create user " + user + " identified with " + plugin + " by 'pä ss'",
                "grant replication slave, replication client, process on *.* to " + user,
                "grant select on " + database.name() + ".* to " + user);
        Function<String, Captured> with = password -> new Captured(
                directory,
                MySqlSource.builder(database.url().replace("mariadb", "mysql") + "&sslMode=" + sslMode)
                        .user(user)
                        .password(password)
                        .build(),
                database.name() + ".t");

        assertThatThrownBy(with.apply("wrong")::catchUp).hasMessageContaining("Access denied");
        with.apply("pä ss").catchUp();
        database.run("insert into t values (2)");

        assertThat(with.apply("pä ss").catchUp().lines()).containsExactly("load [][1]", "insert [][2]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"8.0", "8.4", "9.6"})
    void compressedTransactionsAndPartialJsonAreRead(String version) {
        Maria database = Maria.on(version);
        String padding = "x".repeat(500);
        database.run("create table t (id int primary key, doc json)");
        Captured log = database.capture(directory, "t").catchUp();

        database.run(
                "flush binary logs; set binlog_row_value_options = PARTIAL_JSON",
                "insert into t values (1, '{\"a\": [1, 2], \"b\": \"" + padding + "\"}')",
                "update t set doc = json_set(doc, '$.a[0]', 7)",
                "set binlog_transaction_compression = on",
                "update t set doc = json_remove(doc, '$.a[1]')");

        List<String> files = database.rows("show binary logs");
        assertThat(database.rows("show binlog events in '"
                                + files.get(files.size() - 1).split("\\|", -1)[0] + "'")
                        .toString())
                .contains("Update_rows_partial", "Transaction_payload");
        assertThat(log.catchUp().changes())
                .map(change -> change.after().cell("doc").asText().replace(padding, "X"))
                .containsExactly(
                        "{\"a\": [1, 2], \"b\": \"X\"}", "{\"a\": [7, 2], \"b\": \"X\"}", "{\"a\": [7], \"b\": \"X\"}");
    }

    @ParameterizedTest
    @CsvSource({"MariaDB, 1|9|8", "8.0, 1|null|8"})
    void aCommentForMariaDbCountsOnlyThere(String kind, String row) {
        Replica replica = new Replica(Maria.on(kind), Replica.Target.SQLITE, directory)
                .after("create table t (id int primary key); insert into t values (1)")
                .after("alter table t add n int /*M!100100 default 9 */, add m int /*!50100 default 8 */");

        assertThat(replica.rows("t", "id, n, m")).containsExactly(row);
        assertThat(replica.reloads()).isEmpty();
    }

    @Test
    void aGeneratedKeyThatTheCatalogHidesCausesNoReload() {
        Maria database = Maria.on("8.4");
        database.run("set global show_gipk_in_create_table_and_information_schema = off");
        try {
            database.run(
                    "set sql_generate_invisible_primary_key = on; create table t (a int); insert into t values (7)");
            Captured log = database.capture(directory, "t").catchUp();
            database.run("insert into t values (8)");

            assertThat(log.catchUp().lines()).containsExactly("load [][1 7]", "insert [][2 8]");
        } finally {
            database.run("set global show_gipk_in_create_table_and_information_schema = default");
        }
    }

    @Test
    void anEmojiInAnotherSessionsStatementDoesNotStopALoad() throws SQLException {
        Maria database = Maria.on("9.6");
        database.run("create table t (id int primary key); insert into t values (1)");
        Captured log = database.capture(directory, "t");
        // A reading is watched only once it takes long, so this one lasts until the process list has been read.
        Supplier<List<String>> looks = () -> database.rows("show global status like 'Com_show_processlist'");
        List<String> before = looks.get();
        ReadingHooks hooks = new ReadingHooks();
        hooks.afterSnapshot =
                () -> await().atMost(Replica.PATIENCE).until(() -> !looks.get().equals(before));
        CompletableFuture<Void> other;
        try (Connection holder = database.connect()) {
            Sql.execute(holder, "do get_lock('emoji', 0)");
            other = CompletableFuture.runAsync(() -> database.run("do get_lock('emoji', 600), '🙂'"));
            await().atMost(Replica.PATIENCE)
                    .until(() -> !database.rows(
                                    "select id from performance_schema.processlist where state = 'User lock'")
                            .isEmpty());

            assertThat(new Captured(directory, hooks.around(log.source()), log.registration())
                            .catchUp()
                            .lines())
                    .containsExactly("load [][1]");
        }
        other.join();
    }

    @Test
    void version96LogsItsOwnCascadesSoNoConsumerNeedsToKnowThem() {
        Maria database = Maria.on("9.6");
        Replica replica = new Replica(database, Replica.Target.SQLITE, directory).after("""
                create table tag (name varchar(9) primary key, v int);
                create table post (id int primary key, tag varchar(9), foreign key (tag) references tag (name) on delete cascade on update cascade);
                create table note (id int primary key, post int, foreign key (post) references post (id) on delete set null);
                insert into tag values ('cafe', 0), ('b', 0), ('c', 0), ('d', 0); insert into post values (1, 'café'), (2, 'b'), (3, 'c'), (4, 'D');
                insert into note select id, id from post""");
        Captured note = database.capture(directory.resolve("note"), "note").catchUp();

        replica.after(
                "replace into tag values ('b', 1); delete from tag where name in ('cafe', 'c'); update tag set name = 'é' where name = 'd'");

        assertThat(replica.rows("post", "id, tag")).containsExactly("2|b", "4|é");
        assertThat(replica.reloads()).isEmpty();
        assertThat(note.catchUp().lines())
                .filteredOn(line -> !line.startsWith("load"))
                .containsExactlyInAnyOrder("update [1 1][1 NULL]", "update [3 3][3 NULL]");
    }

    @Test
    void version96CanLeaveItsCascadesToInnoDbAndTakeThemBack() {
        try (TestMariaDb server =
                TestMariaDb.mySql("9.6", "--innodb-native-foreign-keys=ON", "--innodb-flush-log-at-trx-commit=1")) {
            Replica replica = new Replica(new Maria(server), Replica.Target.SQLITE, directory)
                    .after("""
                            create table p (id int primary key); create table c (id int primary key, foreign key (id) references p (id) on delete cascade);
                            insert into p values (1), (2), (3), (4); insert into c select id from p""")
                    .after("delete from p where id = 1");
            assertThat(replica.reloads()).isEmpty();

            replica.source.run("delete from p where id = 2");
            server.kill();
            server.start();

            assertThat(replica.after("delete from p where id = 3").rows("c", "id"))
                    .containsExactly("4");
        }
    }
}
