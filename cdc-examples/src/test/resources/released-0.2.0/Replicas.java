import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.postgres.PostgresSource;
import io.wakeline.cdc.spi.ChangeSink;
import java.util.function.Supplier;
import javax.sql.DataSource;

/** A service that runs as several replicas with no disk. */
final class Replicas {
    private Replicas() {}

    static Pipeline start(String url, Supplier<String> tokens, DataSource dataSource, ChangeSink handlers) {
        var source =
                PostgresSource.builder(url).user("cdc").passwordFrom(tokens).build();
        DirectSource shop =
                DirectSource.named("shop", source, "public.orders").checkpoints(JdbcCheckpoints.of(dataSource));
        return Pipeline.builder(shop).publish("shipping", handlers).start();
    }
}
