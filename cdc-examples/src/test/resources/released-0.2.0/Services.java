import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.postgres.PostgresSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import org.postgresql.ds.PGSimpleDataSource;

/** Runs the manual's programs that have no main method and need only PostgreSQL, and its tests. */
public class Services {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    public static void main(String[] args) throws Exception {
        PostgresSource.Builder source = PostgresSource.builder(args[0]).user("cdc");
        PGSimpleDataSource database = new PGSimpleDataSource();
        database.setUrl(args[0] + "?user=cdc");

        Map<Long, ProductCache.Product> cache = new TreeMap<>();
        catchUp(ProductCache.start(Path.of("cache"), source.build(), cache));
        System.out.println("cached " + cache);

        catchUp(ArticleSearch.start(Path.of("search"), source.build(), Printer::new, change -> {}));

        catchUp(Replicas.start(args[0], () -> "token", database, Handlers.builder()
                .on("public.orders", Recipes.Order.class, event -> System.out.println("shipping " + event.key(Long.class)))
                .build()));

        try (Pipeline audit = AuditTrail.start(Path.of("audit"), source, database);
                var connection = database.getConnection()) {
            audit.awaitCaughtUp(MINUTE);
            connection.createStatement().execute("select pg_logical_emit_message(true, 'audit', 'ann'); insert into accounts values (1)");
            audit.awaitCaughtUp(MINUTE);
        }

        HandlerTest test = new HandlerTest();
        test.cdc.beforeEach(null);
        test.aDeleteHasItsKey();
        test.cdc.afterEach(null);
    }

    private static void catchUp(Pipeline pipeline) {
        try (pipeline) {
            pipeline.awaitCaughtUp(MINUTE);
        }
    }

    private static class Printer implements ArticleSearch.Index.Bulk {
        public void upsert(long id, String title, String body) {
            System.out.println("indexed " + id + " " + title + " " + body);
        }

        public void delete(long id) {}

        public void deleteAll() {}

        public void send() {}
    }
}
