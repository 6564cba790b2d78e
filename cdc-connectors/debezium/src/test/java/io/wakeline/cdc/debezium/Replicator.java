package io.wakeline.cdc.debezium;

import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcSink;
import java.nio.file.Path;
import java.time.Duration;

/** A process that replicates a MariaDB database into PostgreSQL until it is killed, or with a fifth argument until it has caught up. */
final class Replicator {
    private Replicator() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (Pipeline pipeline = Pipeline.builder(Path.of(arguments[0]))
                .source(DebeziumSource.mariaDb(arguments[1]).user("root").build())
                .register(arguments[2] + ".*")
                .publish(
                        "replica",
                        JdbcSink.builder(arguments[3]).user("postgres").build())
                .start()) {
            System.out.println("Running");
            if (arguments.length == 4) {
                Thread.sleep(Duration.ofMinutes(2).toMillis());
            }
            pipeline.awaitCaughtUp(Duration.ofMinutes(2));
        }
    }
}
