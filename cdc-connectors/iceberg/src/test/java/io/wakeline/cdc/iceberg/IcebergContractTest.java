package io.wakeline.cdc.iceberg;

import io.wakeline.cdc.iceberg.testing.TestLake;
import io.wakeline.cdc.spi.TableSink;
import io.wakeline.cdc.testkit.TableSinkContract;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The contract of every table sink, with the default settings. Its subclasses try other formats and catalogs. */
@Tag("slow")
class IcebergContractTest extends TableSinkContract {
    @TempDir
    Path folder;

    @AutoClose
    TestLake lake;

    @BeforeEach
    void createLake() {
        lake = TestLake.in(folder);
    }

    @Override
    protected TableSink newSink() {
        return lake.sink().build();
    }

    @Override
    protected Collection<? extends Map<String, ?>> read(String table) {
        return lake.rows(table);
    }
}
