package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testing.Programs;
import io.wakeline.cdc.testkit.testing.Captured;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What takes servers of its own. */
@Tag("slow")
class ServersTest {
    private static final String TABLE = "create table t (id int primary key)";

    @TempDir
    Path directory;

    @Test
    void eachWrongSettingAndMissingPrivilegeComesWithItsSql() {
        try (TestMariaDb server = new TestMariaDb(
                "--binlog-format=MIXED", "--binlog-row-image=MINIMAL", "--binlog-row-metadata=NO_LOG")) {
            Maria database = new Maria(server);
            database.run(
                    TABLE,
                    "create table plain (id int) engine = Aria",
                    "create user cdc@localhost identified by 'pä ss'",
                    "grant select on " + database.name() + ".* to cdc@localhost");
            Captured log = new Captured(
                    directory, database.source().user("cdc").password("pä ss").build(), database.name() + ".*");

            List<String> advice = Pattern.compile("(SET GLOBAL|GRANT|ALTER TABLE) [^;\n]*")
                    .matcher(catchThrowable(log::catchUp).getMessage())
                    .results()
                    .map(MatchResult::group)
                    .distinct()
                    .toList();
            assertThat(advice).hasSize(5);
            database.run(advice.toArray(String[]::new));
            database.run("insert into t values (1)");
            assertThat(log.catchUp().lines()).containsExactly("load [][1]");
            assertThatThrownBy(new Captured(
                            directory,
                            database.source().user("cdc").password("wrong").build(),
                            "*.*")::catchUp)
                    .hasMessageContaining("Access denied");
        }
    }

    @Test
    void aPurgeIsAGapOnlyIfItTakesWhatIsUnreadAndACrashIsNone() {
        try (TestMariaDb server = new TestMariaDb("--sync-binlog=1")) {
            Maria database = new Maria(server);
            database.run(TABLE, "create table other (id serial)");
            Captured log = database.capture(directory, "t").catchUp();
            database.run(
                    "set gtid_domain_id = 7; insert into t values (1); set gtid_domain_id = 0; insert into other values ()");
            log.catchUp();
            purge(database);
            database.run("insert into t values (2)");
            server.kill();
            server.start();
            assertThat(log.catchUp().lines()).containsExactly("insert [][1]", "insert [][2]");

            database.run("insert into t values (3)");
            purge(database);
            assertThatThrownBy(log::catchUp).isInstanceOf(GapException.class).hasMessageContaining("reloadAll");
            LoggerControl.of(directory).reloadAll();
            assertThat(log.catchUp().lines()).endsWith("load [][3]");

            database.run("reset master", "insert into t values (4)");
            assertThatThrownBy(log::catchUp).isInstanceOf(GapException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"MariaDB", "8.4"})
    void aFailoverGoesOnByGtidAndOneThatLostATransactionIsAGap(String kind) {
        try (TestMariaDb first = TestMariaDb.of(kind);
                TestMariaDb second = TestMariaDb.of(kind, "--server-id=2", "--log-slave-updates", "--read-only")) {
            Maria primary = new Maria(first);
            Maria standby = new Maria(second, primary.name());
            Queries.run(second.url(""), "flush binary logs");
            replicate(first, second);
            ChangeSource either = MySqlSource.builder(
                            "jdbc:mariadb://127.0.0.1:" + second.port() + ",127.0.0.1:" + first.port() + "/?user=root")
                    .build();
            primary.run(TABLE);
            Captured log = new Captured(directory.resolve("log"), either, primary.name() + ".*").catchUp();
            Captured ahead = new Captured(directory.resolve("ahead"), either, primary.name() + ".*").catchUp();

            primary.run("insert into t values (1)");
            log.catchUp();
            primary.run("insert into t values (2)");
            await().atMost(Replica.PATIENCE)
                    .ignoreExceptions()
                    .until(() -> standby.rows("select * from t").size() == 2);
            standby.run("stop replica");
            primary.run("insert into t values (-1)");
            ahead.catchUp();
            first.kill();
            standby.run("set global read_only = off", "insert into t values (3)", "insert into t values (4)");

            assertThat(log.catchUp().lines())
                    .containsExactly("insert [][1]", "insert [][2]", "insert [][3]", "insert [][4]");
            assertThatThrownBy(ahead::catchUp).isInstanceOf(GapException.class);
        }
    }

    @Test
    void aSwitchoverIsFollowedAlthoughTheOldPrimaryStaysUp() {
        try (TestMariaDb first = new TestMariaDb();
                TestMariaDb second = new TestMariaDb("--server-id=2", "--log-slave-updates", "--read-only")) {
            Maria primary = new Maria(first);
            Maria standby = new Maria(second, primary.name());
            replicate(first, second);
            primary.run(TABLE);
            await().ignoreExceptions()
                    .until(() -> standby.rows("select * from t").isEmpty());
            ChangeSource either = MySqlSource.builder(
                            "jdbc:mariadb://127.0.0.1:" + first.port() + ",127.0.0.1:" + second.port() + "/?user=root")
                    .build();
            try (ChangeLogger logger = ChangeLogger.builder(directory)
                    .source(either)
                    .register(primary.name() + ".t")
                    .start()) {
                logger.awaitCaughtUp(Replica.PATIENCE);
                primary.run("set global read_only = on");
                standby.run("stop slave; set global read_only = off; insert into t values (1)");
                logger.awaitCaughtUp(Replica.PATIENCE);

                assertThat(logger.count(Operation.INSERT)).isEqualTo(1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"MariaDB", "8.4"})
    void tlsChecksWhatTheUrlAsksFor(String kind) {
        for (String name : List.of("own", "other")) {
            Programs.start(
                            directory,
                            List.of(
                                    "openssl",
                                    "req",
                                    "-x509",
                                    "-newkey",
                                    "rsa:2048",
                                    "-nodes",
                                    "-subj",
                                    "/CN=localhost",
                                    "-addext",
                                    "subjectAltName=DNS:localhost",
                                    "-keyout",
                                    name + ".key",
                                    "-out",
                                    name + ".pem"))
                    .succeed();
        }
        try (TestMariaDb server = TestMariaDb.of(
                kind, "--ssl-cert=" + directory.resolve("own.pem"), "--ssl-key=" + directory.resolve("own.key"))) {
            Maria database = new Maria(server);
            database.run(
                    TABLE,
                    "create user cdc@localhost identified by 'secret' require ssl",
                    "grant all on *.* to cdc@localhost");
            Function<String, Captured> with = rest -> new Captured(
                    directory.resolve("log"),
                    MySqlSource.builder("jdbc:mariadb://"
                                    + rest.replace("/", ":" + server.port() + "/?")
                                            .replace("Cert=", "Cert=" + directory + "/"))
                            .user("cdc")
                            .password("secret")
                            .build(),
                    database.name() + ".*");

            with.apply("127.0.0.1/").catchUp();
            with.apply("127.0.0.1/sslMode=verify-ca&serverSslCert=own.pem").catchUp();
            database.run("insert into t select seq from " + database.sequence(1, 50_000));
            assertThat(with.apply("localhost/sslMode=VERIFY_IDENTITY&serverSslCert=own.pem")
                            .catchUp()
                            .changes())
                    .hasSize(50_000);
            assertThatThrownBy(with.apply("127.0.0.1/sslMode=verify-full&serverSslCert=own.pem")::catchUp)
                    .hasMessageContaining("certificate");
            assertThatThrownBy(with.apply("localhost/sslMode=verify-ca&serverSslCert=other.pem")::catchUp)
                    .hasMessageContaining("certificate");
            assertThatThrownBy(with.apply("localhost/sslMode=disable")::catchUp).hasMessageContaining("Access denied");
        }
    }

    @Test
    void tlsThatIsAskedForAndNotOfferedIsRefused() {
        assertThatThrownBy(new Captured(
                        directory.resolve("plain"),
                        MySqlSource.builder(new Maria().url() + "&sslMode=trust")
                                .build(),
                        "*.*")::catchUp)
                .hasMessageContaining("does not offer");
    }

    @Test
    void aServerThatFallsSilentIsLostAndFoundAgain() {
        try (TestMariaDb server = new TestMariaDb()) {
            Maria database = new Maria(server);
            database.run(TABLE);
            long process = server.pid();
            try (ChangeLogger logger = ChangeLogger.builder(directory.resolve("log"))
                    .source(database.source().timeout(Duration.ofSeconds(1)).build())
                    .register(database.name() + ".t")
                    .start()) {
                logger.awaitCaughtUp(Replica.PATIENCE);
                Programs.start(directory, List.of("sh", "-c", "kill -STOP " + process))
                        .succeed();
                await().until(() -> logger.status().state() == LoggerStatus.State.RECONNECTING);
                Programs.start(directory, List.of("sh", "-c", "kill -CONT " + process))
                        .succeed();
                database.run("insert into t values (1)");
                logger.awaitCaughtUp(Replica.PATIENCE);
                assertThat(logger.count(Operation.INSERT)).isEqualTo(1);
            }
        }
    }

    @Test
    void aDamagedOrUnknownEventStopsCapture() throws IOException {
        try (TestMariaDb server = new TestMariaDb()) {
            Maria database = new Maria(server);
            database.run(TABLE);
            for (String checksum : List.of("CRC32", "NONE")) {
                database.run(
                        "set global binlog_checksum = " + checksum,
                        "flush binary logs",
                        "insert into t values (length('" + checksum + "'))");
                Captured log =
                        database.capture(directory.resolve(checksum), "t").catchUp();
                database.run("delete from t");
                String file = database.rows("show master status").get(0).split("\\|", -1)[0];
                String event = database.rows("show binlog events in '" + file + "'").stream()
                        .filter(row -> row.contains("|Delete_rows"))
                        .findFirst()
                        .orElseThrow();
                try (RandomAccessFile bytes =
                        new RandomAccessFile(server.file(file).toFile(), "rw")) {
                    bytes.seek(Long.parseLong(event.split("\\|", -1)[1]) + 4);
                    bytes.write(120);
                }

                assertThatThrownBy(log::catchUp)
                        .hasMessageContaining(checksum.equals("NONE") ? "unknown type 120" : "wrong checksum");
            }
        }
    }

    @Test
    void namesWithoutLetterCaseAreFollowed() {
        try (TestMariaDb server = new TestMariaDb("--lower-case-table-names=1")) {
            Replica replica = new Replica(new Maria(server), Replica.Target.SQLITE, directory)
                    .after("create table Items (id int primary key); insert into items values (1)")
                    .after("alter table ITEMS add n int default 2")
                    .after("truncate iTems");

            assertThat(replica.reloads()).isEmpty();
        }
    }

    @Test
    void aReaderThatOnlyInnoDbMarksIsPassedOver() {
        try (TestMariaDb reader = new TestMariaDb("--innodb-read-only", "--server-id=2")) {
            Maria writer = new Maria();
            writer.run(TABLE, "insert into t values (1)");
            ChangeSource either = MySqlSource.builder(writer.url().replace("//", "//127.0.0.1:" + reader.port() + ","))
                    .build();

            assertThat(new Captured(directory, either, writer.name() + ".t")
                            .catchUp()
                            .lines())
                    .containsExactly("load [][1]");
            assertThatThrownBy(new Maria(reader, "mysql").capture(directory.resolve("alone"), "db")::catchUp)
                    .hasMessageContaining("does not log what it replicates");
        }
    }

    /** RDS is known by its base directory, and has its settings in this table. */
    @Test
    void aServerLikeThoseOfRdsIsToldToKeepItsLog() {
        try (TestMariaDb server = new TestMariaDb("--basedir=/rdsdbbin/mysql")) {
            Maria database = new Maria(server);
            database.run(
                    "create table mysql.rds_configuration (name varchar(100), value varchar(100))",
                    "insert into mysql.rds_configuration values ('binlog retention hours', null)",
                    "create user cdc@localhost; grant select on " + database.name() + ".* to cdc@localhost");
            MySqlSource source = database.source().build();

            assertThat(source.advise(Optional.empty()))
                    .singleElement()
                    .asString()
                    .contains("keeps no binary log", "rds_set_configuration");
            database.run("update mysql.rds_configuration set value = 24");
            assertThat(source.advise(Optional.empty())).isEmpty();
            assertThat(database.source().user("cdc").build().advise(Optional.empty()))
                    .singleElement()
                    .asString()
                    .contains("may not read", "rds_set_configuration");
        }
        assertThat(new Maria().source().build().advise(Optional.empty())).isEmpty();
    }

    private static void replicate(TestMariaDb primary, TestMariaDb standby) {
        String follow = standby.isMariaDb()
                ? "change master to master_host = '127.0.0.1', master_user = 'root', master_use_gtid = slave_pos, master_port = "
                : "change replication source to source_host = '127.0.0.1', source_user = 'root', source_auto_position = 1, source_port = ";
        Queries.run(standby.url(""), follow + primary.port(), "start replica");
    }

    private static void purge(Maria database) {
        database.run("flush binary logs");
        await().until(() -> {
            database.run("purge binary logs before now() + interval 1 day");
            return database.rows("show binary logs").size() == 1;
        });
    }
}
