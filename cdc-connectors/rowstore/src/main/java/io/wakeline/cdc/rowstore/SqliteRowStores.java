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

/** Keeps whole rows in a SQLite file. A logger uses it by itself once this artifact is on the class path. */
public final class SqliteRowStores implements RowStoreProvider {
    private static final String FILE = "rows.db";
    private static final int STEPS_PER_KEEP_ALIVE = 10_000;

    @Override
    public RowStore open(Path folder) {
        return SqliteRowStore.open(folder.resolve(FILE));
    }

    /** Even with {@code secure_delete}, a page keeps copies of the rows that have moved out of it. A new file has none. */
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
            // Or a power cut could leave the store's name on a file with holes.
            DurableFiles.sync(copy);
            Files.move(copy, file, StandardCopyOption.ATOMIC_MOVE);
            // Or it could bring the erased rows back.
            DurableFiles.syncDirectory(folder);
            return true;
        } catch (IOException | SQLException failure) {
            throw new WakelineException(
                    "Cannot rewrite the row store " + file + ", which takes as much free space as it has rows: "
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
                        // The session meets that again, once the copy is done.
                    }
                    return 0;
                }
            });
            Sql.update(connection, "vacuum into ?", copy.toString());
        }
    }
}
