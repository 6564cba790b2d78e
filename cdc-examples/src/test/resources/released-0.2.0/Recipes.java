import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.ChangeSink;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;

/** Short programs that the manual quotes. */
public final class Recipes {
    private Recipes() {}

    public enum Status {
        NEW,
        ON_HOLD,
        SHIPPED
    }

    public record Order(long id, Status status, BigDecimal total) {}

    /** Stands for a slow service. */
    public interface Shipping {
        void book(Order order) throws IOException;
    }

    public static void printOrders(ChangeLog log) {
        try (Extraction changes =
                Extraction.builder(log).include("public.orders").key("id", 100).batch()) {
            for (Change change : changes) {
                if (!change.after().isEmpty()) {
                    Order order = change.after().as(Order.class);
                    System.out.println(change.committedAt() + " " + order.status());
                }
            }
        }
    }

    public static ChangeSink inParallel(Shipping shipping) {
        return Handlers.builder()
                .on("public.orders", Order.class, event -> {
                    if (event.kind() == RowEvent.Kind.UPSERT) {
                        shipping.book(event.row());
                    }
                })
                .lanes(32)
                .retries(5, Duration.ofSeconds(1))
                .build();
    }

    public static CaptureRegistration masked(String key) {
        return CaptureRegistration.of("public.customers")
                .withMask("name", Mask.hmac(key))
                .withMask("card", Mask.of("last digit, v1", card -> "*" + card.substring(card.length() - 1)));
    }

    public static void main(String[] arguments) {
        Path directory = Path.of("recipes");
        try (Pipeline pipeline = Pipeline.builder(directory)
                .source(PostgresSource.builder(arguments[0]).user("cdc").build())
                .register("public.orders")
                .register(masked("a key"))
                .publish("shipping", inParallel(order -> System.out.println("booked " + order)))
                .publish("print", change -> System.out.println(change.row()))
                .start()) {
            pipeline.awaitCaughtUp(Duration.ofMinutes(1));
        }
        printOrders(ChangeLog.open(directory));
    }
}
