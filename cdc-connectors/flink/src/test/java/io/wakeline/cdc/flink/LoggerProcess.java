package io.wakeline.cdc.flink;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.kafka.KafkaSink;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.remote.Listener;
import java.nio.file.Path;

/** A logger with whole rows and a Listener, to be killed. The arguments are the directory, the database's URL, the port, and any broker. */
final class LoggerProcess {
    static final String TOKEN = "a-token-of-some-length";

    private LoggerProcess() {}

    public static void main(String[] arguments) {
        Pipeline.Builder builder = Pipeline.builder(Path.of(arguments[0]))
                .source(PostgresSource.builder(arguments[1]).user("postgres").build())
                .register(CaptureRegistration.of("public.*").wholeRows())
                .logger(logger -> logger.chunkRows(20));
        if (arguments.length > 3) {
            builder.publish(
                    "kafka",
                    KafkaSink.builder(arguments[3]).debeziumJson().partitions(3).build());
        }
        try (Pipeline pipeline = builder.start();
                Listener listener = Listener.builder(pipeline.log())
                        .token(TOKEN)
                        .port(Integer.parseInt(arguments[2]))
                        .start()) {
            pipeline.await();
        }
    }
}
