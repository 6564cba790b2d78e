package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.Inventory;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.catalog.PostgresInventory;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.slf4j.LoggerFactory;

/** One connection. It translates the driver's exceptions into Wakeline's. */
final class Database implements AutoCloseable {
    static final String SNAPSHOT = "begin isolation level repeatable read read only";

    private static final Duration RELEASE_TIME = Duration.ofSeconds(5);

    /** Anything that talks to the server. */
    interface Call<T extends @Nullable Object> {
        T call() throws SQLException;
    }

    private final Connection connection;
    private final SourceSettings settings;
    private final Consumer<Database> onClose;
    private String eachTransaction = "";
    private boolean inTransaction;
    private int moneyDigits;

    Database(Connection connection, SourceSettings settings, Consumer<Database> onClose) {
        this.connection = connection;
        this.settings = settings;
        this.onClose = onClose;
    }

    static String quote(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    static String quote(TableName table) {
        return quote(table.schema()) + "." + quote(table.name());
    }

    static String literal(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    /** Retries an action on a slot until the server notices that the slot's last user is gone. */
    static <T> T onceReleased(Supplier<T> action) {
        Deadline giveUp = Deadline.after(RELEASE_TIME);
        while (true) {
            try {
                return action.get();
            } catch (RetryableException failure) {
                if (!ServerErrors.stateOf(failure).equals(ServerErrors.IN_USE) || giveUp.passed()) {
                    throw failure;
                }
                LockSupport.parkNanos(10_000_000);
            }
        }
    }

    <T extends @Nullable Object> T call(Call<T> call) {
        try {
            return call.call();
        } catch (SQLException failure) {
            throw ServerErrors.translate(failure, settings);
        }
    }

    String name() {
        return call(connection::getCatalog);
    }

    /** The major version. */
    int version() {
        return call(() -> connection.getMetaData().getDatabaseMajorVersion());
    }

    int minorVersion() {
        return call(() -> connection.getMetaData().getDatabaseMinorVersion());
    }

    /** The backend process id reported at login. A pooler reports its own. */
    int process() {
        return call(() -> connection.unwrap(PGConnection.class).getBackendPID());
    }

    /** How many decimals the database's own currency has. */
    int moneyDigits() {
        return moneyDigits;
    }

    void moneyDigits(int digits) {
        moneyDigits = digits;
    }

    boolean isPooled() {
        return !eachTransaction.isEmpty();
    }

    /** Aborts the connection without notifying the server. Any thread may call it. */
    void drop() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException alreadyBroken) {
            LoggerFactory.getLogger(Database.class).debug("A broken connection did not end cleanly", alreadyBroken);
        }
        onClose.accept(this);
    }

    /**
     * For a pooled session. Every statement then runs in a transaction that starts with this SQL, and no statement
     * stays prepared.
     */
    void beginEachTransactionWith(String sql) {
        eachTransaction = sql;
        call(() -> {
            connection.unwrap(PGConnection.class).setPrepareThreshold(0);
            return sql;
        });
    }

    void execute(String sql) {
        pinned(() -> send(sql));
    }

    <T> List<T> query(String sql, Sql.RowReader<T> reader, Object... parameters) {
        return pinned(() -> call(() -> Sql.query(connection, sql, reader, parameters)));
    }

    <T> T queryOne(String sql, Sql.RowReader<T> reader, Object... parameters) {
        return query(sql, reader, parameters).get(0);
    }

    /** Returns the single value of a query that depends on no setting. Takes one round trip even behind a pooler. */
    String plainText(String sql) {
        return call(() -> Sql.text(connection, sql));
    }

    Inventory inventory() {
        return inSnapshot(() -> call(() -> PostgresInventory.read(connection)));
    }

    /** Runs reads that see the catalog at one moment. */
    <T> T inSnapshot(Supplier<T> reads) {
        return inTransaction(SNAPSHOT, reads);
    }

    <T> T inTransaction(Supplier<T> work) {
        return inTransaction("begin isolation level read committed read write", work);
    }

    /** Begins a transaction, with these statements, that lasts until {@link #end} or until the connection is closed. */
    void begin(String statements) {
        inTransaction = true;
        send(eachTransaction.isEmpty() ? statements : statements + "; " + eachTransaction);
    }

    /** Ends the transaction with this statement. */
    void end(String statement) {
        inTransaction = false;
        send(statement);
    }

    private <T> T inTransaction(String begin, Supplier<T> work) {
        try {
            begin(begin);
            T result = work.get();
            send("commit");
            return result;
        } catch (WakelineException failure) {
            try {
                send("rollback");
            } catch (WakelineException also) {
                failure.addSuppressed(also);
            }
            throw failure;
        } finally {
            inTransaction = false;
        }
    }

    private <T> T pinned(Supplier<T> statement) {
        return inTransaction || eachTransaction.isEmpty() ? statement.get() : inTransaction(statement);
    }

    private String send(String sql) {
        return call(() -> {
            Sql.execute(connection, sql);
            return sql;
        });
    }

    /** Sets the network timeout, for work that takes long to answer. */
    void allowSilence(Duration time) {
        call(() -> {
            connection.setNetworkTimeout(Runnable::run, (int) Math.min(Integer.MAX_VALUE, time.toMillis()));
            return time;
        });
    }

    CopyManager copies() {
        return call(() -> connection.unwrap(PGConnection.class).getCopyAPI());
    }

    /** Whether any warning since the last call was of this kind. */
    boolean takeWarning(Predicate<SQLWarning> kind) {
        return call(() -> {
            boolean found = false;
            for (SQLWarning warning = connection.getWarnings(); warning != null; warning = warning.getNextWarning()) {
                found |= kind.test(warning);
            }
            connection.clearWarnings();
            return found;
        });
    }

    /** Aborts a call from another thread. Cancels it first, so that the server stops working on it. */
    void abort() {
        try {
            try {
                connection.unwrap(PGConnection.class).cancelQuery();
            } finally {
                connection.abort(Runnable::run);
            }
        } catch (SQLException alreadyBroken) {
            close();
        }
    }

    @Override
    public void close() {
        onClose.accept(this);
        try {
            connection.close();
        } catch (SQLException broken) {
            LoggerFactory.getLogger(Database.class).debug("A broken connection did not close cleanly", broken);
        }
    }
}
