import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.kafka.KafkaSink;
import io.wakeline.cdc.kafka.Outbox;
import io.wakeline.cdc.spi.ChangeSource;
import java.nio.file.Path;

/** Sends the events that a service inserts into its outbox to Kafka, once each. */
public final class OutboxRelay {
    private OutboxRelay() {}

    public static Pipeline start(Path directory, ChangeSource source, String kafka) {
        return Pipeline.builder(directory)
                .source(source)
                .register(CaptureRegistration.of("public.outbox").eventsOnly())
                .publish(
                        "events",
                        KafkaSink.builder(kafka)
                                .partitions(6)
                                .outbox(Outbox.of("public.outbox"))
                                .build())
                .start();
    }
}
