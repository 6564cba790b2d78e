import io.wakeline.cdc.avro.AvroFileSink;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.PostgresSource;
import java.nio.file.Path;
import java.time.Duration;

/** Captures a database into a log and Avro files, and then reads the log. */
public class QuickStart {
    public static void main(String[] args) {
        var source = PostgresSource.builder(args[0]).user("cdc").password(System.getenv("SHOP_PASSWORD"));
        try (Pipeline pipeline = Pipeline.builder(Path.of("data"))
                .source(source.build())
                .register("public.*")
                .publish("lake", AvroFileSink.builder(Path.of("out")).build())
                .publish("print", change -> System.out.println(change.operation() + " " + change.key()))
                .start()) {
            pipeline.awaitCaughtUp(Duration.ofMinutes(1));
        }

        try (Extraction replay =
                Extraction.builder(ChangeLog.open(Path.of("data"))).batch()) {
            replay.forEach(change -> System.out.println(change.table() + " " + change.row()));
        }
    }
}
