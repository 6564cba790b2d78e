package io.wakeline.cdc.benchmarks;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.ChangeEventFormat;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.connect.data.Struct;

/** Debezium's embedded engine, handing Connect records to a callback that counts them and stores nothing. */
final class DebeziumRun {
    private DebeziumRun() {}

    /** The engine is not closed, so its shutdown is not counted against it. */
    static long run(Job job) throws Exception {
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "name",
                job.name(),
                "topic.prefix",
                job.name(),
                "connector.class",
                "io.debezium.connector.postgresql.PostgresConnector",
                "database.hostname",
                "127.0.0.1",
                "database.port",
                String.valueOf(job.port()),
                "database.user",
                "postgres",
                "database.dbname",
                job.database(),
                "plugin.name",
                "pgoutput",
                "slot.name",
                job.name(),
                "offset.storage.file.filename",
                job.name() + ".offsets"));
        properties.put("snapshot.mode", job.task() == Job.Task.LOAD ? "initial" : "no_data");
        if (job.contender() == Job.Contender.DEBEZIUM_TUNED) {
            properties.putAll(Map.of("max.batch.size", "8192", "max.queue.size", "32768", "poll.interval.ms", "5"));
        }
        AtomicLong count = new AtomicLong();
        CompletableFuture<Long> done = new CompletableFuture<>();
        Pinger pinger = job.task() == Job.Task.LATENCY ? new Pinger(job) : null;
        new Thread(DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                        .using(properties)
                        .using((success, message, failure) ->
                                done.completeExceptionally(new IllegalStateException(message, failure)))
                        .notifying(event -> {
                            if (event.record().value() instanceof Struct value
                                    && value.schema().field("op") != null) {
                                if (pinger != null) {
                                    pinger.arrived(value.getStruct("after").getInt64("sent"));
                                }
                                if (count.incrementAndGet() == job.changes()) {
                                    done.complete(count.get());
                                }
                            }
                        })
                        .build())
                .start();
        long delivered = done.get(4, TimeUnit.MINUTES);
        if (pinger != null) {
            pinger.print();
        }
        return delivered;
    }
}
