package io.wakeline.cdc.jdbc.testing;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

/** The system's MariaDB server, or a MySQL server, on loopback and a temporary directory. It stops with the JVM at the latest. */
public final class TestMariaDb implements AutoCloseable {
    private static final String SERVER = "/usr/sbin/mariadbd";
    static final String USER = "--user=" + System.getProperty("user.name");
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static final Map<String, TestMariaDb> SHARED_MYSQL = new HashMap<>();
    private static TestMariaDb shared;

    /** The program, and the options that only its kind has. */
    private final List<String> program;

    private final int port = Programs.freePort();
    private final Path home;
    private volatile Programs.Run server;

    /** Skips the test if the server is not installed. The options come after its own, and so override them. */
    public TestMariaDb(String... options) {
        this(Optional.empty(), options);
    }

    private TestMariaDb(Optional<String> mySql, String... options) {
        try {
            if (mySql.isEmpty()) {
                Programs.require(
                        "mariadb-server-core with mariadb-client-core",
                        "test -x " + SERVER + " -a -x /usr/bin/my_print_defaults");
            }
            home = Files.createTempDirectory("wakeline-mariadb");
            Path data = home.resolve("data");
            Programs.start(
                            home,
                            mySql.isPresent()
                                    ? List.of(
                                            "cp",
                                            "-R",
                                            MySqlPrograms.emptyData(mySql.get()).toString(),
                                            data.toString())
                                    : List.of(
                                            "mariadb-install-db",
                                            "--no-defaults",
                                            "--datadir=" + data,
                                            USER,
                                            "--auth-root-authentication-method=normal",
                                            "--skip-test-db",
                                            ownTemporaryFolder(),
                                            "--force"))
                    .succeed();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        program = mySql.map(found -> List.of(
                        found, "--no-defaults", "--mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON"))
                .orElse(List.of(SERVER, "--no-defaults"));
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        start(options);
    }

    /** Skips the test if there is no MySQL of this version, such as 8.4. */
    public static TestMariaDb mySql(String version, String... options) {
        return new TestMariaDb(Optional.of(MySqlPrograms.server(version)), options);
    }

    /** A new server of this kind: {@code MariaDB}, or a version of MySQL. */
    public static TestMariaDb of(String kind, String... options) {
        return kind.equals("MariaDB") ? new TestMariaDb(options) : mySql(kind, options);
    }

    public static synchronized TestMariaDb sharedMySql(String version) {
        return SHARED_MYSQL.computeIfAbsent(version, unused -> mySql(version, "--default-time-zone=+05:45"));
    }

    public boolean isMariaDb() {
        return program.contains(SERVER);
    }

    /** Its clock is not in UTC, nor in any JVM's usual zone. */
    public static synchronized TestMariaDb shared() {
        shared = shared == null ? new TestMariaDb("--default-time-zone=+05:45") : shared;
        return shared;
    }

    /** Again, after a {@link #kill}. */
    public void start(String... options) {
        List<String> command = new ArrayList<>(program);
        command.addAll(List.of(
                "--datadir=" + home.resolve("data"),
                USER,
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + home.resolve("socket"),
                ownTemporaryFolder(),
                "--log-bin=binlog",
                "--binlog-format=ROW",
                "--binlog-row-metadata=FULL",
                "--server-id=1",
                "--innodb-flush-log-at-trx-commit=2",
                "--character-set-server=utf8mb4"));
        command.addAll(List.of(options));
        server = Programs.start(home, command);
        await().atMost(Duration.ofMinutes(3))
                .ignoreExceptions()
                .until(() -> !Queries.rows(url(""), "select 1").isEmpty());
    }

    /** A server that starts deletes the temporary tables in its folder, even those of another server. */
    private String ownTemporaryFolder() {
        return "--tmpdir=" + home;
    }

    public void kill() {
        server.kill();
    }

    public long pid() {
        return server.process().pid();
    }

    public Path file(String name) {
        return home.resolve("data").resolve(name);
    }

    public int port() {
        return port;
    }

    public String newDatabase() {
        String name = "db" + DATABASES.incrementAndGet();
        Queries.run(url(""), "create database " + name);
        return name;
    }

    public String url(String database) {
        return "jdbc:mariadb://127.0.0.1:" + port + "/" + database + "?user=root";
    }

    @Override
    public void close() {
        kill();
        try {
            if (Files.exists(home)) {
                DurableFiles.deleteTree(home);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
