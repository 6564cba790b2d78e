package io.wakeline.cdc.logger.internal.rows;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.internal.store.LocalHold;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LogReader;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.RowStoreProvider;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the row store at the end of the log, on the capture thread. The store takes each entry as it is written, and
 * commits every few seconds, after the log. After a crash or a rollback it goes back to that commit, and replays the
 * rest.
 */
public final class StoreFollower implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StoreFollower.class);
    private static final Duration COMMIT_INTERVAL = Duration.ofSeconds(5);

    private final LogWriter log;
    private final Supplier<Optional<RowStoreProvider>> provider;
    private final Path folder;
    private @Nullable RowStore store;

    /** Null while there is no store, and after a rollback. */
    private @Nullable KeptTables tables;

    private boolean hasOpenTransaction;
    private Deadline nextCommit = Deadline.now();

    public StoreFollower(LogWriter log, Supplier<Optional<RowStoreProvider>> provider) {
        this.log = log;
        this.provider = provider;
        this.folder = log.directory().rows();
    }

    /**
     * Brings an existing store up to the log's end. Deletes a store that is empty or does not match the log's history.
     */
    public void recover() {
        if (!Files.exists(folder)) {
            return;
        }
        try {
            store = provider.get().map(stores -> stores.open(folder)).orElse(null);
            if (store != null && !replay().isEmpty()) {
                commit();
                return;
            }
        } catch (GapException unfit) {
            LOG.warn("The row store in {} does not fit the log, as after a restored backup", folder);
        }
        close();
        try {
            DurableFiles.deleteTree(folder);
        } catch (IOException failure) {
            throw WakelineException.cannot("delete " + folder, failure);
        }
    }

    public @Nullable KeptTable find(TableName table) {
        return store == null ? null : present().find(table);
    }

    /** Takes an entry of the open transaction. */
    public void follow(LogEntry entry) {
        if (store == null && entry.schema().wholeRows()) {
            create();
        }
        if (store != null) {
            hasOpenTransaction |= present().apply(entry);
        }
    }

    public void transactionCommitted() {
        hasOpenTransaction = false;
    }

    public void transactionRolledBack() {
        if (hasOpenTransaction) {
            hasOpenTransaction = false;
            tables = null;
        }
    }

    /** Between transactions. */
    public void commitIfDue() {
        if (store != null && nextCommit.passed()) {
            commit();
        }
    }

    /** Between transactions. */
    public void commit() {
        nextCommit = Deadline.after(COMMIT_INTERVAL);
        if (store != null) {
            // Without this flush, a power cut could leave the store with rows that the log never had.
            log.flush();
            Position end = log.durable().state().end();
            if (!present().position().equals(Optional.of(end))) {
                commit(present(), end);
            }
        }
    }

    /**
     * Erases dropped columns and any traces of removed rows from the store's files, and commits. Call it between
     * transactions. If the files cannot be rewritten, returns the failure, and the store remains usable.
     */
    public Optional<WakelineException> purge(Runnable keepAlive) {
        if (store != null) {
            log.flush();
            present().eraseDroppedColumns(keepAlive);
            commit(present(), log.durable().state().end());
            close();
            RowStoreProvider stores = provider.get().orElseThrow();
            try {
                stores.eraseRemoved(folder, keepAlive);
            } catch (WakelineException notErased) {
                return Optional.of(notErased);
            } finally {
                store = stores.open(folder);
            }
        }
        return Optional.empty();
    }

    /**
     * The part of a purge that needs no logger. Returns false if there is a store that nothing on the class path can
     * rewrite.
     */
    public static boolean purgeClosed(Path folder) {
        return !Files.exists(folder)
                || ServiceLoader.load(RowStoreProvider.class).stream()
                        .anyMatch(stores -> stores.get().eraseRemoved(folder, () -> {}));
    }

    @Override
    public void close() {
        try (RowStore open = store) {
            store = null;
            tables = null;
        }
    }

    private KeptTables present() {
        return tables != null ? tables : replay();
    }

    private void create() {
        try {
            DurableFiles.createDirectories(folder);
        } catch (IOException failure) {
            throw WakelineException.cannot("create " + folder, failure);
        }
        store = provider.get().orElseThrow().open(folder);
        tables = new KeptTables(store);
        commit(tables, log.durable().state().end());
    }

    private KeptTables replay() {
        requireNonNull(store).rollback();
        KeptTables found = new KeptTables(store);
        log.flush();
        LogState state = log.durable().state();
        try (LogReader reader = LogReader.open(
                ChangeLog.open(log.directory().root()),
                state,
                Audience.STORE_NAME,
                table -> true,
                found.position().orElse(state.end()),
                Instant.MIN)) {
            for (LogEntry entry = reader.next(); entry != null; entry = reader.next()) {
                found.apply(entry);
            }
        }
        tables = found;
        return found;
    }

    /**
     * Commits the store, then its checkpoint file. Retention reads that file, which may lag behind the store but never
     * leads it.
     */
    private void commit(KeptTables kept, Position end) {
        kept.commit(end);
        LocalHold.write(folder, Checkpoint.at(end));
    }
}
