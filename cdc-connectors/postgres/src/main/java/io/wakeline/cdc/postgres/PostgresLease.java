package io.wakeline.cdc.postgres;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceLease;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An advisory lock keyed by the log's id, on its own connection. The server frees it when that connection ends: at once
 * if the holder's process dies, after four seconds if its machine dies, and after the source's timeout if it hangs.
 */
final class PostgresLease implements SourceLease {
    private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(1);
    private static final int ATTEMPTS_TO_SEIZE = 50;

    private static final String SETTINGS = """
            select set_config('idle_session_timeout', ?, false), set_config('tcp_keepalives_idle', '2', false),
              set_config('tcp_keepalives_interval', '1', false), set_config('tcp_keepalives_count', '2', false),
              set_config('tcp_user_timeout', '4000', false), set_config('lock_timeout', '500ms', false)""";

    private static final String STATUS = """
            select (select coalesce(host(client_addr), 'the server''s machine') from pg_stat_activity where pid in (%s)),
              slot_name is not null, coalesce(pg_current_wal_lsn() - restart_lsn, 0), coalesce(active, false)
            from (select) one left join pg_replication_slots on slot_name = ? and database = current_database()""";

    private final SourceSettings settings;
    private final LogId log;
    private final Connections connections;
    private final Consumer<SourceLease> onAcquired;
    private volatile @Nullable Database database;
    private volatile boolean held;

    PostgresLease(SourceSettings settings, LogId log, Consumer<SourceLease> onAcquired) {
        this.onAcquired = onAcquired;
        this.settings = settings;
        this.log = log;
        this.connections = new Connections(settings);
    }

    @Override
    public synchronized boolean tryAcquire() {
        return acquire("select pg_try_advisory_lock(?)");
    }

    /** Queues for the lock, which puts this process ahead of those that only call {@link #tryAcquire}. */
    @Override
    public synchronized void seize() {
        for (int attempt = 1; ; attempt++) {
            try {
                acquire("select (select count(pg_terminate_backend(pid)) from (" + holder()
                        + ") h) is not null, pg_advisory_lock(?)");
                return;
            } catch (RetryableException failure) {
                if (!ServerErrors.stateOf(failure).equals(ServerErrors.LOCK_TIMEOUT) || attempt == ATTEMPTS_TO_SEIZE) {
                    throw failure;
                }
            }
        }
    }

    @Override
    public synchronized boolean renew() {
        Database open = database;
        try {
            return held && open != null && open.queryOne("select true", row -> row.getBoolean(1));
        } catch (WakelineException lost) {
            close();
            return false;
        }
    }

    @Override
    public Duration renewalInterval() {
        return Comparators.min(LONGEST_INTERVAL, settings.timeout().dividedBy(4));
    }

    @Override
    public Status status() {
        try (Database own = new Connections(settings).connect()) {
            return own.queryOne(
                    STATUS.formatted(holder()),
                    row -> new Status(
                            Optional.ofNullable(row.getString(1)),
                            row.getBoolean(2) ? OptionalLong.of(row.getLong(3)) : OptionalLong.empty(),
                            row.getBoolean(4)),
                    Slot.nameOf(log));
        }
    }

    @Override
    public void close() {
        held = false;
        database = null;
        connections.dropAll();
    }

    private boolean acquire(String query) {
        try {
            Database open = connected();
            held = open.queryOne(query, row -> row.getBoolean(1), log.value());
            if (held) {
                evict(open);
                onAcquired.accept(this);
            }
            return held;
        } catch (WakelineException failure) {
            close();
            throw failure;
        }
    }

    /** A lock that outlives its transaction needs a session that no pooler lends to others. */
    private Database connected() {
        Database open = database;
        if (open == null) {
            open = connections.connect();
            ServerCheck.requireSupported(open);
            if (open.isPooled()) {
                open.close();
                open = connections.connectForReplication();
            }
            database = open;
            open.query(SETTINGS, row -> true, Long.toString(settings.timeout().toMillis()));
        }
        return open;
    }

    /** Ends the previous holder's connections. If it hangs, it still has the slot, and perhaps a table lock. */
    private void evict(Database open) {
        new Ownership(log, () -> true).endOtherTransactions(open);
        new Slot(open, log, settings).evictReader();
    }

    private String holder() {
        return Locks.advisoryHolders(log, 1);
    }
}
