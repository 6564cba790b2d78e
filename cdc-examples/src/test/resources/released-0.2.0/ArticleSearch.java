import io.wakeline.cdc.Sent;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ChangeSource;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Feeds a search index in batches, and puts aside what the index will not take. */
public final class ArticleSearch {
    private ArticleSearch() {}

    /** Stands for the client of a search engine. */
    public interface Index {
        /** One request. */
        interface Bulk {
            /** A null body leaves the document's own as it is. */
            void upsert(long id, String title, @Nullable String body);

            void delete(long id);

            void deleteAll();

            void send() throws IOException;
        }

        Bulk bulk();
    }

    public record Article(long id, String title, Sent<String> body) {}

    public static Pipeline start(Path directory, ChangeSource source, Index index, ChangeSink rejected) {
        ChangeSink handlers = Handlers.builder()
                .onBatch("public.articles", Article.class, events -> {
                    Index.Bulk bulk = index.bulk();
                    for (RowEvent<Article> event : events) {
                        switch (event.kind()) {
                            case UPSERT ->
                                bulk.upsert(
                                        event.row().id(),
                                        event.row().title(),
                                        event.row().body().orElse(null));
                            case DELETE -> bulk.delete(event.key(Long.class));
                            case CLEAR -> bulk.deleteAll();
                        }
                    }
                    bulk.send();
                })
                .build();
        return Pipeline.builder(directory)
                .source(source)
                .register("public.articles")
                .publish("search", handlers, instance -> instance.deadLetters(rejected))
                .start();
    }
}
