package io.wakeline.cdc.examples;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.testkit.TableSinkContract;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;

/** The example keeps one table, so the contract's three go to three of it. */
@Tag("slow")
class SearchIndexContractTest extends TableSinkContract {
    private final String prefix = "test" + UUID.randomUUID();

    @Override
    protected TableSink newSink() {
        return new TableSink.Staging() {
            private final Map<String, SearchIndexSink> sinks = new HashMap<>();

            private SearchIndexSink of(String table) {
                return sinks.computeIfAbsent(
                        table, name -> new SearchIndexSink(TestOpenSearch.address(), prefix + name));
            }

            @Override
            public Checkpoint open(SinkContext context) {
                return of("").open(context);
            }

            @Override
            public void apply(TableBatch batch) {
                of(batch.table().name().toString()).apply(batch);
            }

            @Override
            public void clear(TableCopy table) {
                of(table.name().toString()).clear(table);
            }

            @Override
            public void commit(Checkpoint checkpoint) {
                of("").commit(checkpoint);
            }

            @Override
            public void show(TableCopy hidden, Bounds rows) {
                of(hidden.name().toString()).show(hidden, rows);
            }

            @Override
            public void discardHidden(TableName table) {
                of(table.toString()).discardHidden(table);
            }
        };
    }

    @Override
    protected List<Map<String, Object>> read(String table) throws Exception {
        return TestOpenSearch.documents(prefix + table);
    }
}
