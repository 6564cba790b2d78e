package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.testkit.testing.HistorySubject;
import io.wakeline.cdc.testkit.testing.LoadHistory;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

class LoadHistoryTest {
    private static final String TABLE = "public.t";

    @Property(seed = "13", tries = 1, shrinking = ShrinkingMode.OFF)
    void copiesAlwaysAddUpAndEventsComeOnce(@ForAll long seed) throws IOException {
        LoadHistory.check(new Subject(seed), seed);
    }

    @Property(seed = "14", tries = 8, shrinking = ShrinkingMode.OFF)
    @net.jqwik.api.Tag("slow")
    void theSameAtLength(@ForAll long seed) throws IOException {
        LoadHistory.check(new Subject(seed), seed);
    }

    private static final class Subject implements HistorySubject {
        private final TestSource source = new TestSource();
        private TableSchema schema = TableSchema.builder(TABLE)
                .column("k", ValueKind.INT32)
                .column("v", ValueKind.INT64)
                .column("prev", ValueKind.INT64)
                .column("big", ValueKind.TEXT)
                .key("k")
                .identity(List.of("k"), "")
                .build();

        Subject(long seed) {
            Random lag = new Random(seed);
            source.createTable(schema).lagChunks(available -> lag.nextInt(available + 1));
        }

        @Override
        public ChangeSource source() {
            return source;
        }

        @Override
        public void commit(List<Write> writes) {
            TestTransaction transaction = source.begin();
            for (Write write : writes) {
                Object[] values = Arrays.copyOf(
                        new Object[] {
                            write.to(),
                            write.v(),
                            write.prev(),
                            write.big() == null ? TestTransaction.UNSENT : write.big()
                        },
                        schema.columns().size());
                if (write.from() == null) {
                    transaction.insert(TABLE, values);
                } else if (write.to() == null) {
                    transaction.delete(TABLE, write.from());
                } else {
                    transaction.updateKey(TABLE, List.of(write.from()), values);
                }
            }
            transaction.commit();
        }

        @Override
        public void truncate() {
            source.begin().truncate(TABLE).commit();
        }

        @Override
        public void migrate(Random luck) {
            schema = schema.toBuilder()
                    .column("more" + schema.columns().size(), ValueKind.INT32)
                    .build();
            source.alterTable(schema);
        }

        @Override
        public int numberOf(Row row) {
            return (int) row.cell("k").asLong();
        }
    }
}
