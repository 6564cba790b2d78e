package io.wakeline.cdc.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.testkit.EmbeddedLogger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A sink that is no database is compared like one. */
class OwnSinkComparisonTest {
    private static final String TABLE = "shop.items";

    @RegisterExtension
    final EmbeddedLogger cdc = EmbeddedLogger.create();

    private static final class Cache implements TableSink.Scannable {
        final Map<Object, Map<String, Object>> rows = new ConcurrentHashMap<>();
        private volatile Checkpoint checkpoint = Checkpoint.START;

        @Override
        public Checkpoint open(SinkContext context) {
            return checkpoint;
        }

        @Override
        public void apply(TableBatch batch) {
            batch.deletedKeys().forEach(key -> rows.remove(key.value("id")));
            batch.rows().forEach((key, row) -> rows.put(key.value("id"), row.toMap()));
        }

        @Override
        public void clear(TableCopy table) {
            rows.clear();
        }

        @Override
        public void commit(Checkpoint reached) {
            checkpoint = reached;
        }

        @Override
        public CopyReader reader(SinkContext context) {
            return new CopyReader() {
                @Override
                public Checkpoint checkpoint() {
                    return checkpoint;
                }

                @Override
                public Table open(TableName table, List<Column> columns) {
                    return Table.of(columns, rows.values());
                }
            };
        }
    }

    @Test
    void findsOneChangedCellAndARepairLoadsItAgain() {
        cdc.source()
                .createTable(TableSchema.builder(TABLE)
                        .column("id", ValueKind.INT32)
                        .column("name", ValueKind.TEXT)
                        .column("made", ValueKind.INSTANT)
                        .key("id")
                        .build())
                .begin()
                .insert(TABLE, 1, null, Instant.EPOCH)
                .insert(TABLE, 2, "two", null)
                .insert(TABLE, 3, "three", null)
                .commit();
        Cache cache = new Cache();
        cdc.publish(new CopyEngine(cache), instance -> instance.name("cache"));
        cdc.awaitCaughtUp();
        Supplier<Comparison> compare = () -> Comparison.run(cdc.directory(), cdc.source(), "cache", cache);
        assertThat(compare.get())
                .matches(Comparison::isEqual)
                .extracting(Comparison::rows)
                .isEqualTo(3L);

        cache.rows.get(1).put("name", "NULL");
        cache.rows.remove(2);
        Comparison found = compare.get();
        assertThat(found.differences()).containsExactly(Map.entry(TableName.parse(TABLE), List.of("id='1'", "id='2'")));

        found.repair(Publisher.builder(cdc.log()).name("cache"));
        cdc.awaitCaughtUp();
        assertThat(compare.get().isEqual()).isTrue();
    }
}
