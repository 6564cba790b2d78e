package io.wakeline.cdc.iceberg;

import io.wakeline.cdc.spi.TableSink;
import java.time.Duration;

/** The same in format 2, with partitions, and with every deleted row erased and every old snapshot expired at once. */
class PartitionedContractTest extends IcebergContractTest {
    @Override
    protected TableSink newSink() {
        return lake.sink()
                .formatVersion(2)
                .partition("contract.*", "bucket(3, id)")
                .keepSnapshots(2)
                .eraseWithin(Duration.ofMillis(500))
                .build();
    }

    @Override
    protected long seed() {
        return 2;
    }
}
