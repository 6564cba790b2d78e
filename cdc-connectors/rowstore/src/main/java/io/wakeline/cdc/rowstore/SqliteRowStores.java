package io.wakeline.cdc.rowstore;

import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.RowStoreProvider;
import java.nio.file.Path;

/** Keeps whole rows in a SQLite file. A logger uses it by itself once this artifact is on the class path. */
public final class SqliteRowStores implements RowStoreProvider {
    @Override
    public RowStore open(Path folder) {
        return SqliteRowStore.open(folder.resolve("rows.db"));
    }
}
