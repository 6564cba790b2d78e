package io.wakeline.cdc.jdbc.internal.session;

import com.google.common.util.concurrent.Uninterruptibles;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.Deadline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Aborts connections to a target that have stopped responding. A network timeout cannot tell that from a long
 * statement. So while a transaction stays open, a second connection asks the server whether the session is working. If
 * it is not, the connection is pinged, since its owner may just be busy elsewhere. The connection is aborted if neither
 * check succeeds within the time limit.
 */
public final class Watchdog {
    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

    /** The limit when the server cannot be asked: with another dialect, or if no second connection is available. */
    private static final Duration BLIND_LIMIT = Duration.ofHours(1);

    private static final int CHECKS_PER_LIMIT = 4;

    /** The states of a server that does not answer, as opposed to one that refuses. */
    private static final String UNREACHABLE = "0800[0136]|08S01";

    private final Duration limit;

    /** The sessions of aborted connections. The server may not notice for hours, and keeps their locks. */
    private final Set<String> orphans = ConcurrentHashMap.newKeySet();

    public Watchdog() {
        this(Duration.ofSeconds(40));
    }

    public Watchdog(Duration limit) {
        this.limit = limit;
    }

    /** Watches a connection until the result is closed. The watch starts as if {@link Watch#begin} had been called. */
    public Watch watch(Target target, Dialect dialect, Connection connection) throws SQLException {
        Watch watch = new Watch(target, ServerSessions.of(dialect).orElse(null), connection);
        if (watch.server != null) {
            watch.thread.start();
        } else {
            limitSilence(connection);
        }
        return watch;
    }

    private static void limitSilence(Connection connection) throws SQLException {
        try {
            if (connection.getNetworkTimeout() == 0) {
                connection.setNetworkTimeout(Runnable::run, (int) BLIND_LIMIT.toMillis());
            }
        } catch (SQLFeatureNotSupportedException withoutNetwork) {
            // The method is optional, and an embedded database has no use for it.
        }
    }

    private static Thread thread(String name, Runnable work) {
        Thread thread = new Thread(work, "wakeline-" + name);
        thread.setDaemon(true);
        return thread;
    }

    /** The watch over one connection. The connection's owner calls it. */
    public final class Watch implements AutoCloseable {
        private final Target target;
        private final @Nullable ServerSessions server;
        private final Connection connection;
        private final Connection physical;
        private final Thread thread = thread("watchdog", this::run);

        /** Null between transactions. */
        private volatile @Nullable Transaction open = new Transaction();

        private volatile String id = "";
        private volatile boolean aborted;
        private volatile boolean closed;

        /** What the watchdog's thread knows of one transaction. */
        private final class Transaction {
            volatile boolean identified;
            Deadline silent = Deadline.after(limit);
            Deadline blind = Deadline.after(BLIND_LIMIT);
            String progress = "";

            @Nullable
            Thread ping;

            void showsLife() {
                silent = Deadline.after(limit);
                blind = Deadline.after(BLIND_LIMIT);
            }
        }

        private Watch(Target target, @Nullable ServerSessions server, Connection connection) throws SQLException {
            this.physical = connection.getMetaData().getConnection();
            this.target = target;
            this.server = server;
            this.connection = connection;
        }

        /** Call this before a transaction. Until {@link #identify}, only short statements may run. */
        void begin() {
            open = new Transaction();
        }

        /** Records the session's id on the server. After this, statements may take any time. */
        public void identify() throws SQLException {
            if (server != null) {
                endOrphans(server);
                id = server.identify(connection, id);
            }
            Objects.requireNonNull(open).identified = true;
        }

        /** Call this after a commit or a rollback. */
        void end() {
            open = null;
        }

        boolean hasAborted() {
            return aborted;
        }

        @Override
        public void close() {
            closed = true;
            thread.interrupt();
            // A driver that is connecting ignores the interrupt. The thread then ends when that times out.
            Uninterruptibles.joinUninterruptibly(thread, Duration.ofSeconds(1));
        }

        /**
         * Gives up on an orphan after a permanent failure, so that a role which may not end it is not blocked forever.
         */
        private void endOrphans(ServerSessions sessions) throws SQLException {
            for (String orphan : List.copyOf(orphans)) {
                try {
                    sessions.end(connection, orphan);
                    orphans.remove(orphan);
                } catch (SQLException failure) {
                    if (!TransientErrors.ofAnyDatabase(failure)) {
                        orphans.remove(orphan);
                    }
                    throw new SQLException("The session of a lost connection could not be ended", "08006", failure);
                }
            }
        }

        private void run() {
            ServerSessions sessions = Objects.requireNonNull(server);
            try {
                while (!closed && !aborted) {
                    Transaction before = open;
                    Thread.sleep(limit.toMillis() / CHECKS_PER_LIMIT);
                    if (before != null && isOpen(before) && isSilent(before, sessions) && isOpen(before)) {
                        abort(sessions);
                    }
                }
            } catch (InterruptedException closing) {
                // The watch is over.
            }
        }

        @SuppressWarnings("ReferenceEquality") // Each transaction is an object of its own.
        private boolean isOpen(Transaction transaction) {
            return open == transaction && !closed;
        }

        private boolean isSilent(Transaction transaction, ServerSessions sessions) {
            Thread ping = transaction.ping;
            if (ping != null && !ping.isAlive()) {
                transaction.ping = null;
                transaction.showsLife();
                return false;
            }
            Deadline deadline = transaction.silent;
            try {
                String progress = transaction.identified ? askServer(sessions) : "";
                if (!progress.equals(transaction.progress)) {
                    transaction.progress = progress;
                    transaction.showsLife();
                    return false;
                }
            } catch (SQLException | RuntimeException failure) {
                LOG.debug("{} cannot be asked about a session: {}", target, failure.getClass());
                boolean unreachable = failure instanceof SQLException sql
                        && sql.getErrorCode() <= 0
                        && String.valueOf(sql.getSQLState()).matches(UNREACHABLE);
                deadline = unreachable ? deadline : transaction.blind;
            }
            if (ping == null && isOpen(transaction)) {
                Thread started = thread("ping", this::ping);
                transaction.ping = started;
                started.start();
            }
            return ping != null && ping.isAlive() && deadline.passed();
        }

        private String askServer(ServerSessions sessions) throws SQLException {
            Connection other = target.open();
            if (other.getMetaData().getConnection().equals(physical)) {
                throw new SQLException("The data source has only the one connection, whose transaction is open");
            }
            try (other) {
                int usual = other.getNetworkTimeout();
                other.setNetworkTimeout(Runnable::run, (int) limit.toMillis() / 2);
                try {
                    return sessions.progress(other, id);
                } finally {
                    if (!other.isClosed()) {
                        if (!other.getAutoCommit()) {
                            other.rollback();
                        }
                        other.setNetworkTimeout(Runnable::run, usual);
                    }
                }
            }
        }

        /**
         * The driver queues the ping behind any call in progress. It has no timeout, which would apply to that call
         * too.
         */
        private void ping() {
            try {
                LOG.debug("A connection to {} is valid: {}", target, connection.isValid(0));
            } catch (SQLException broken) {
                // Its owner finds that out with the next statement.
            }
        }

        private void abort(ServerSessions sessions) {
            LOG.warn("A connection to {} has gone silent, and is closed", target);
            aborted = true;
            if (!id.isEmpty()) {
                orphans.add(id);
            }
            try {
                sessions.abort(connection);
            } catch (SQLException failure) {
                LOG.debug("A silent connection could not be aborted: {}", failure.getSQLState());
            }
        }
    }
}
