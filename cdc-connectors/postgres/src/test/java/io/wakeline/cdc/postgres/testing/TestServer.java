package io.wakeline.cdc.postgres.testing;

import static org.awaitility.Awaitility.await;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A real PostgreSQL on loopback. Most tests share one, and take a database each. */
public final class TestServer implements AutoCloseable {
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static TestServer shared;

    private final EmbeddedPostgres postgres;

    public TestServer(Map<String, String> settings) {
        this(settings, builder -> {});
    }

    public TestServer(Map<String, String> settings, Consumer<EmbeddedPostgres.Builder> more) {
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setOverrideWorkingDirectory(new File(
                        System.getProperty("java.io.tmpdir"), "wakeline-postgres-" + System.getProperty("user.name")))
                .setLocaleConfig("locale", "C")
                .setPGStartupWait(Duration.ofMinutes(1))
                .setServerConfig("wal_level", "logical")
                .setServerConfig("synchronous_commit", "on")
                .setServerConfig("max_replication_slots", "100")
                .setServerConfig("max_wal_senders", "30")
                .setServerConfig("max_prepared_transactions", "10");
        settings.forEach(builder::setServerConfig);
        try {
            builder.setDataDirectory(Files.createTempDirectory("wakeline-data"));
            more.accept(builder);
            postgres = builder.start();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** It stops with the JVM. */
    public static synchronized TestServer shared() {
        if (shared == null) {
            shared = new TestServer(Map.of());
        }
        return shared;
    }

    public int port() {
        return postgres.getPort();
    }

    public TestDatabase newDatabase() {
        return newDatabase("");
    }

    public TestDatabase newDatabase(String options) {
        String name = "db" + DATABASES.incrementAndGet();
        database("postgres").run("create database " + name + " " + options);
        return database(name);
    }

    public TestDatabase database(String name) {
        return new TestDatabase(port(), name);
    }

    /** Kills one of the server's processes, which makes it drop every connection and recover from its WAL. */
    public void crash() {
        TestDatabase admin = database("postgres");
        String query = "select pid from pg_stat_activity where backend_type = 'checkpointer'";
        String victim = admin.value(query);
        ProcessHandle.of(Long.parseLong(victim)).orElseThrow().destroyForcibly();
        await().atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .until(() -> !admin.value(query).equals(victim));
    }

    @Override
    public void close() throws IOException {
        postgres.close();
    }
}
