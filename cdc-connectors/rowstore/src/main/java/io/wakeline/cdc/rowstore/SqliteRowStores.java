package io.wakeline.cdc.rowstore;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.RowStoreProvider;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.Sql;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.SQLException;
import org.sqlite.ProgressHandler;
import org.sqlite.SQLiteConfig;

/**
 * Stores the rows of tables that are registered with whole rows in a SQLite file. A logger uses this provider
 * automatically when this artifact is on the class path.
 */
public final class SqliteRowStores implements RowStoreProvider {
    private static final String FILE = "rows.db";
    private static final int STEPS_PER_KEEP_ALIVE = 10_000;

    @Override
    public RowStore open(Path folder) {
        return SqliteRowStore.open(folder.resolve(FILE));
    }

    /**
     * Erases removed rows by copying the store to a new file. Even with {@code secure_delete}, a SQLite page keeps
     * copies of rows that have moved out of it.
     */
    @Override
    public boolean eraseRemoved(Path folder, Runnable keepAlive) {
        Path file = folder.resolve(FILE);
        Path copy = folder.resolve(FILE + ".tmp");
        if (!Files.exists(file)) {
            return false;
        }
        try (Closeable tidying = () -> Files.deleteIfExists(copy)) {
            Files.deleteIfExists(copy);
            DurableFiles.openForWriting(copy).close();
            copyRows(file, copy, keepAlive);
            // Without this sync, a power cut could leave an incomplete file under the store's name.
            DurableFiles.sync(copy);
            Files.move(copy, file, StandardCopyOption.ATOMIC_MOVE);
            // Without this sync, a power cut could bring the erased rows back.
            DurableFiles.syncDirectory(folder);
            return true;
        } catch (IOException | SQLException failure) {
            throw new WakelineException(
                    "Cannot rewrite the row store " + file + ", which needs enough free space for a copy of its rows: "
                            + failure.getMessage(),
                    failure);
        }
    }

    private static void copyRows(Path file, Path copy, Runnable keepAlive) throws SQLException {
        try (Connection connection = new SQLiteConfig().createConnection("jdbc:sqlite:" + file.toUri())) {
            ProgressHandler.setHandler(connection, STEPS_PER_KEEP_ALIVE, new ProgressHandler() {
                @Override
                protected int progress() {
                    try {
                        keepAlive.run();
                    } catch (RetryableException lost) {
                        // The session hits the same failure again after the copy, and handles it then.
                    }
                    return 0;
                }
            });
            Sql.update(connection, "vacuum into ?", copy.toString());
        }
    }
}
