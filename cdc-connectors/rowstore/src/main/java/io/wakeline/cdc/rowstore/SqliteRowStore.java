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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.sqlite.SQLiteConfig;

/**
 * Stores keys and values in one B-tree, with one open transaction that SQLite spills to disk when its cache is full. A
 * value that would overflow its page goes in a second table; otherwise every search that passes it would read the whole
 * value.
 */
final class SqliteRowStore implements RowStore {
    private static final int CACHE_KILOBYTES = 64 << 10;
    private static final int ROWS_PER_STATEMENT = 64;
    private static final int LARGEST_IN_TREE = 950;
    private static final String VALUE = "coalesce(v, (select v from large where k = rows.k))";
    private static final List<String> TABLES = List.of(
            "create table if not exists rows (k blob primary key, v blob) without rowid",
            "create table if not exists large (k blob primary key, v blob not null)",
            "create trigger if not exists removed after delete on rows when old.v is null"
                    + " begin delete from large where k = old.k; end",
            "create trigger if not exists shrunk after update on rows when old.v is null and new.v is not null"
                    + " begin delete from large where k = old.k; end");

    private final Path file;
    private final Connection connection;
    private final PreparedStatement get;
    private final PreparedStatement put;
    private final PreparedStatement putMany;
    private final PreparedStatement putLarge;
    private final PreparedStatement remove;

    /** Buffers writes, because a statement costs more than a row, and a row just written is often read next. */
    private final PendingWrites pending = new PendingWrites();

    // The table is known to have no key from gapStart up to gapEnd, or from gapStart on if gapEnd is null. So ascending
    // new keys cost only one lookup.
    private byte @Nullable [] gapStart;
    private byte @Nullable [] gapEnd;

    private SqliteRowStore(Path file, Connection connection) throws SQLException {
        this.file = file;
        this.connection = connection;
        // A row that is deleted at the source, or masked from now on, must not linger in a free page.
        Sql.execute(connection, "pragma secure_delete = on");
        for (String table : TABLES) {
            Sql.execute(connection, table);
        }
        connection.setAutoCommit(false);
        get = connection.prepareStatement(
                "select k, case k when ?1 then " + VALUE + " end from rows where k >= ?1 order by k limit 1");
        put = connection.prepareStatement(upsert(1));
        putMany = connection.prepareStatement(upsert(ROWS_PER_STATEMENT));
        putLarge =
                connection.prepareStatement("insert into large values (?, ?) on conflict do update set v = excluded.v");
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
        PendingWrites.Write written = pending.find(key);
        if (written != null) {
            return written.value();
        } else if (gapStart != null
                && Arrays.compareUnsigned(key, gapStart) >= 0
                && (gapEnd == null || Arrays.compareUnsigned(key, gapEnd) < 0)) {
            return null;
        }
        try {
            get.setBytes(1, key);
            try (ResultSet next = get.executeQuery()) {
                boolean any = next.next();
                byte[] value = any ? next.getBytes(2) : null;
                if (value == null) {
                    gapStart = key;
                    gapEnd = any ? next.getBytes(1) : null;
                }
                return value;
            }
        } catch (SQLException failure) {
            throw failed(file, failure);
        }
    }

    @Override
    public void put(byte[] key, byte[] value) {
        write(key, value);
    }

    @Override
    public void remove(byte[] key) {
        write(key, null);
    }

    @Override
    public void remove(byte[] from, byte[] to) {
        run(this::flush);
        run(() -> Sql.update(connection, "delete from rows where k >= ? and k < ?", from, to));
    }

    @Override
    public void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor) {
        run(this::flush);
        try (PreparedStatement range =
                connection.prepareStatement("select k, " + VALUE + " from rows where k >= ? and k < ? order by k")) {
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
        run(this::flush);
        run(connection::commit);
    }

    @Override
    public void rollback() {
        pending.take();
        gapStart = null;
        run(connection::rollback);
    }

    @Override
    public void close() {
        run(connection::close);
    }

    private void write(byte[] key, byte @Nullable [] value) {
        pending.add(key, value);
        if (pending.isFull()) {
            run(this::flush);
        }
    }

    private void flush() throws SQLException {
        gapStart = null;
        List<PendingWrites.Write> puts = new ArrayList<>();
        for (PendingWrites.Write write : pending.take()) {
            if (write.value() == null) {
                remove.setBytes(1, write.key());
                remove.executeUpdate();
            } else if (write.key().length + write.value().length > LARGEST_IN_TREE) {
                putLarge.setBytes(1, write.key());
                putLarge.setBytes(2, write.value());
                putLarge.executeUpdate();
                // Otherwise the statement would keep the value in memory.
                putLarge.clearParameters();
                puts.add(new PendingWrites.Write(write.key(), null));
            } else {
                puts.add(write);
            }
        }
        for (int next = 0; next < puts.size(); ) {
            int count = puts.size() - next >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
            PreparedStatement statement = count == 1 ? put : putMany;
            for (int row = 0; row < count; row++, next++) {
                statement.setBytes(2 * row + 1, puts.get(next).key());
                statement.setBytes(2 * row + 2, puts.get(next).value());
            }
            statement.executeUpdate();
        }
    }

    private static String upsert(int rows) {
        return "insert into rows values " + String.join(", ", Collections.nCopies(rows, "(?, ?)"))
                + " on conflict do update set v = excluded.v";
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
