package io.wakeline.cdc.jdbc;

import com.google.common.base.Throwables;
import io.wakeline.cdc.jdbc.internal.session.Checkpoints;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.internal.session.TransientErrors;
import io.wakeline.cdc.jdbc.internal.session.Watchdog;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Stores checkpoints in the table {@code wakeline_checkpoints}, which it creates if needed. It borrows a connection for
 * each call.
 */
public final class JdbcCheckpoints implements CheckpointStore {
    private final Target target;

    JdbcCheckpoints(Target target) {
        this.target = target;
    }

    /** Returns a store that keeps checkpoints in this database. It does not connect yet. */
    public static JdbcCheckpoints of(DataSource dataSource) {
        return new JdbcCheckpoints(Target.of(dataSource));
    }

    /**
     * Throws a {@link RetryableException} if a handler's failure was caused by a transient database error: a lost
     * connection, a deadlock, a lock timeout, an exhausted pool or a read-only server. Otherwise it does nothing.
     */
    public static void requireNotLost(Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof SQLException own && TransientErrors.ofAnyDatabase(own)) {
                // Omit the cause's message, which may quote a row's value.
                throw new RetryableException("A handler's database is out of reach, busy or read-only ("
                        + own.getClass().getSimpleName() + ", SQLSTATE " + Objects.toString(own.getSQLState(), "none")
                        + ", error " + own.getErrorCode() + ").");
            }
        }
    }

    @Override
    public Row take(SinkContext context) {
        Checkpoints checkpoints = new Checkpoints(context.key());
        return borrow(
                "reading the checkpoint",
                session -> new Row(context, session.dialect, checkpoints, checkpoints.takeOver(session, context)));
    }

    @Override
    public List<String> check() {
        return Checkpoints.check(target);
    }

    private interface Work<T> {
        T run(Session session) throws SQLException;
    }

    private <T> T borrow(String doing, Work<T> work) {
        try (Session session = target.connect(Session.Settings.THE_USERS)) {
            try {
                return work.run(session);
            } catch (SQLException failure) {
                throw session.translate(failure, doing);
            }
        }
    }

    /**
     * One instance's row in {@code wakeline_checkpoints}. To commit a checkpoint together with your own work, call
     * {@link #begin}, {@link #storeIn} and {@link #end} with your transaction's connection.
     */
    public final class Row implements Entry {
        private final SinkContext context;
        private final Dialect dialect;
        private final Checkpoints checkpoints;
        private final Checkpoint taken;
        private Watchdog.@Nullable Watch watch;

        private Row(SinkContext context, Dialect dialect, Checkpoints checkpoints, Checkpoint taken) {
            this.context = context;
            this.dialect = dialect;
            this.checkpoints = checkpoints;
            this.taken = taken;
        }

        @Override
        public Checkpoint checkpoint() {
            return taken;
        }

        @Override
        public void store(Checkpoint checkpoint) {
            borrow("storing the checkpoint", session -> {
                if (context.sole()) {
                    session.enlistAs(context.key());
                }
                checkpoints.store(session.connection(), checkpoint);
                session.commit();
                return checkpoint;
            });
        }

        /**
         * Marks the caller's transaction, so that a process which takes over the instance can end it if this process
         * hangs. Call it first in the transaction. Until {@link #end}, the connection is aborted if it stops
         * responding.
         */
        public void begin(Connection connection) throws SQLException {
            endWatch();
            watch = target.watchdog().watch(target, dialect, connection);
            try {
                watch.identify();
                if (context.sole()) {
                    dialect.enlist(connection, context.key());
                }
            } catch (SQLException | RuntimeException failure) {
                endWatch();
                throw failure;
            }
        }

        /** Stores the checkpoint in the caller's open transaction. The caller commits. */
        public void storeIn(Connection connection, Checkpoint checkpoint) throws SQLException {
            checkpoints.store(connection, checkpoint);
        }

        /** Checks, on another connection, whether the most recently stored checkpoint has been committed. */
        public boolean isCommitted() {
            return borrow("reading the checkpoint", session -> checkpoints.hasLastStored(session.connection()));
        }

        /**
         * Undoes {@link #begin}. Call it after the transaction has ended, before the connection goes back to its pool.
         */
        public void end(Connection connection) throws SQLException {
            try {
                if (context.sole()) {
                    dialect.delist(connection, context.key());
                }
            } finally {
                endWatch();
            }
        }

        private void endWatch() {
            Optional.ofNullable(watch).ifPresent(Watchdog.Watch::close);
            watch = null;
        }
    }
}
