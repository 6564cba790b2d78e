package io.wakeline.cdc.rowstore;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/** One table of keys and values, and one open transaction, which SQLite spills to disk once its cache is full. */
final class SqliteRowStore implements RowStore {
    private static final int CACHE_KILOBYTES = 64 << 10;

    private final Path file;
    private final Connection connection;
    private final PreparedStatement get;
    private final PreparedStatement put;
    private final PreparedStatement remove;

    private SqliteRowStore(Path file, Connection connection) throws SQLException {
        this.file = file;
        this.connection = connection;
        // A row that is deleted at the source, or masked from now on, must not linger in a free page.
        Sql.execute(connection, "pragma secure_delete = on");
        Sql.execute(connection, "create table if not exists rows (k blob primary key, v blob not null) without rowid");
        connection.setAutoCommit(false);
        get = connection.prepareStatement("select v from rows where k = ?");
        put = connection.prepareStatement("insert into rows values (?, ?) on conflict do update set v = excluded.v");
        remove = connection.prepareStatement("delete from rows where k = ?");
    }

    static RowStore open(Path file) {
        SQLiteConfig config = new SQLiteConfig();
        // A write-ahead log would write a load twice, and its index grows with the transaction.
        config.setJournalMode(SQLiteConfig.JournalMode.TRUNCATE);
        config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        config.setLockingMode(SQLiteConfig.LockingMode.EXCLUSIVE);
        config.setCacheSize(-CACHE_KILOBYTES);
        config.setGetGeneratedKeys(false);
        try {
            // SQLite gives its journal the permissions of this file.
            DurableFiles.openForWriting(file).close();
            Connection connection = config.createConnection("jdbc:sqlite:" + file.toUri());
            try {
                return new SqliteRowStore(file, connection);
            } catch (SQLException failure) {
                connection.close();
                throw failure;
            }
        } catch (IOException | SQLException failure) {
            throw failed(file, failure);
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        try {
            get.setBytes(1, key);
            try (ResultSet found = get.executeQuery()) {
                return found.next() ? found.getBytes(1) : null;
            }
        } catch (SQLException failure) {
            throw failed(file, failure);
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        try {
            put.setBytes(1, key);
            put.setBytes(2, value);
            put.executeUpdate();
        } catch (SQLException failure) {
            throw failed(file, failure);
        }
    }

    @Override
    public void remove(byte[] key) {
        try {
            remove.setBytes(1, key);
            remove.executeUpdate();
        } catch (SQLException failure) {
            throw failed(file, failure);
        }
    }

    @Override
    public void remove(byte[] from, byte[] to) {
        run(() -> Sql.update(connection, "delete from rows where k >= ? and k < ?", from, to));
    }

    @Override
    public void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
        try (PreparedStatement range =
                connection.prepareStatement("select k, v from rows where k >= ? and k < ? order by k")) {
            range.setBytes(1, from);
            range.setBytes(2, to);
            try (ResultSet rows = range.executeQuery()) {
                boolean more = true;
                while (more && rows.next()) {
                    more = visitor.test(rows.getBytes(1), rows.getBytes(2));
                }
            }
        } catch (SQLException failure) {
            throw failed(file, failure);
        }
    }

    @Override
    public void commit() {
        run(connection::commit);
    }

    @Override
    public void rollback() {
        run(connection::rollback);
    }

    @Override
    public void close() {
        run(connection::close);
    }

    private interface Work {
        void run() throws SQLException;
    }

    private void run(Work work) {
        try {
            work.run();
        } catch (SQLException failure) {
            throw failed(file, failure);
        }
    }

    private static WakelineException failed(Path file, Exception cause) {
        return new WakelineException(
                "Cannot use the row store " + file + ": " + cause.getMessage()
                        + ". If the file is damaged, delete its folder, and the next start loads its tables afresh",
                cause);
    }
}
