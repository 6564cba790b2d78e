package io.wakeline.cdc.postgres.testing;

import static org.awaitility.Awaitility.await;

import io.wakeline.cdc.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The system's PgBouncer in transaction mode, with one session that all its clients share. */
public final class TestPooler implements AutoCloseable {
    private static final String PROGRAM = "/usr/sbin/pgbouncer";

    private final TestDatabase pooled;
    private final Programs.Run run;

    /** Skips the test if it is not installed. */
    public TestPooler(TestDatabase behind, Path folder) throws IOException {
        Programs.require("pgbouncer", "test -x " + PROGRAM);
        pooled = new TestDatabase(Programs.freePort(), behind.name());
        Path users = Files.writeString(folder.resolve("users"), "\"postgres\" \"\"\n");
        Path file = Files.writeString(
                folder.resolve("pool.ini"),
                String.join(
                        "\n",
                        "[databases]",
                        "*=host=127.0.0.1 port=" + behind.port(),
                        "[pgbouncer]",
                        "listen_addr=127.0.0.1",
                        "listen_port=" + pooled.port(),
                        "unix_socket_dir=",
                        "auth_type=trust",
                        "auth_file=" + users,
                        "pool_mode=transaction",
                        "default_pool_size=1",
                        "ignore_startup_parameters=extra_float_digits,replication",
                        // It refuses to run as root.
                        System.getProperty("user.name").equals("root") ? "user=nobody\n" : ""));
        run = Programs.start(folder, List.of(PROGRAM, file.toString()));
        await().ignoreExceptions().until(() -> !settings().isEmpty());
    }

    public TestDatabase database() {
        return pooled;
    }

    /** What the next client finds in the session. */
    public List<String> settings() {
        return pooled.values(
                "select name || '=' || setting from pg_settings union all select name from pg_prepared_statements order by 1");
    }

    @Override
    public void close() {
        run.kill();
    }
}
