package io.wakeline.cdc.jdbc.testing;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** The system's MariaDB server, on loopback and a temporary directory. It stops with the JVM. */
public final class TestMariaDb {
    private static final String SERVER = "/usr/sbin/mariadbd";
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static TestMariaDb shared;

    private final int port = Programs.freePort();

    private TestMariaDb() throws IOException {
        Path home = Files.createTempDirectory("wakeline-mariadb");
        Path data = home.resolve("data");
        String user = "--user=" + System.getProperty("user.name");
        Programs.start(
                        home,
                        List.of(
                                "mariadb-install-db",
                                "--no-defaults",
                                "--datadir=" + data,
                                user,
                                "--auth-root-authentication-method=normal",
                                "--skip-test-db",
                                "--force"))
                .succeed();
        Programs.Run server = Programs.start(
                home,
                List.of(
                        SERVER,
                        "--no-defaults",
                        "--datadir=" + data,
                        user,
                        "--bind-address=127.0.0.1",
                        "--port=" + port,
                        "--socket=" + home.resolve("socket"),
                        "--log-bin=binlog",
                        "--binlog-format=ROW",
                        "--server-id=1",
                        "--innodb-flush-log-at-trx-commit=2",
                        "--character-set-server=utf8mb4"));
        Runtime.getRuntime().addShutdownHook(new Thread(new FutureTask<>(() -> {
            server.kill();
            DurableFiles.deleteTree(home);
            return home;
        })));
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(() -> !Queries.rows(url(""), "select 1").isEmpty());
    }

    /** Skips the test if the server is not installed. */
    public static synchronized TestMariaDb shared() {
        Programs.require(
                "mariadb-server-core with mariadb-client-core",
                "test -x " + SERVER + " -a -x /usr/bin/my_print_defaults");
        try {
            shared = shared == null ? new TestMariaDb() : shared;
            return shared;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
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
}
