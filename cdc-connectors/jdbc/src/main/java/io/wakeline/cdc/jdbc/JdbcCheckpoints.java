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
 * Keeps checkpoints in the table {@code wakeline_checkpoints}, which it creates if need be. It borrows a connection for
 * each call.
 */
public final class JdbcCheckpoints implements CheckpointStore {
    private final Target target;

    JdbcCheckpoints(Target target) {
        this.target = target;
    }

    /** Keeps them in this database. It connects to nothing yet. */
    public static JdbcCheckpoints of(DataSource dataSource) {
        return new JdbcCheckpoints(Target.of(dataSource));
    }

    /**
     * Throws a {@link RetryableException} if a handler has failed for a transient reason: a lost connection, a deadlock,
     * a lock timeout, an exhausted pool or a read-only server.
     */
    public static void requireNotLost(Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof SQLException own && TransientErrors.ofAnyDatabase(own)) {
                // The message is left out, since a handler's statement can put a row's value there.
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

    /** One instance's row. It can also be stored in a transaction of the caller's, together with the caller's work. */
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
         * Comes first in the caller's transaction, so that a process which takes over can end that if this one hangs. Until {@link
         * #end}, the connection is aborted if it goes silent.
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

        /** Stores it in the caller's open transaction, which the caller commits. */
        public void storeIn(Connection connection, Checkpoint checkpoint) throws SQLException {
            checkpoints.store(connection, checkpoint);
        }

        /** Reads back, on another connection, whether the checkpoint that was stored last has been committed. */
        public boolean isCommitted() {
            return borrow("reading the checkpoint", session -> checkpoints.hasLastStored(session.connection()));
        }

        /** Comes after that transaction, before its connection is given back. */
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
