import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Keeps every product in a map. */
public final class ProductCache {
    private ProductCache() {}

    public record Product(long id, String name, BigDecimal unitPrice, List<String> tags) {}

    public static Pipeline start(Path directory, ChangeSource source, Map<Long, Product> cache) {
        ChangeSink handlers = Handlers.builder()
                .on("public.products", Product.class, event -> {
                    switch (event.kind()) {
                        case UPSERT -> cache.put(event.key(Long.class), event.row());
                        case DELETE -> cache.remove(event.key(Long.class));
                        case CLEAR -> cache.clear();
                    }
                })
                .build();
        return Pipeline.builder(directory)
                .source(source)
                .register("public.products")
                .publish("cache", handlers, instance -> instance.reloadAtStart())
                .start();
    }
}
