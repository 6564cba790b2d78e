package io.wakeline.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceLease;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A named lock, on a connection of its own. The server frees it when that connection ends: at once if its process dies, and after the source's
 * timeout if it hangs or its machine is lost.
 */
final class MySqlLease implements SourceLease {
    private static final Duration LONGEST_INTERVAL = Duration.ofSeconds(1);
    private static final int ATTEMPTS_TO_SEIZE = 25;

    private final SourceSettings settings;
    private final String lock;
    private volatile @Nullable Server server;

    MySqlLease(SourceSettings settings, LogId log) {
        this.settings = settings;
        // Lock names are server-wide. The URL's database keeps two deployments of one name on one server apart.
        this.lock = "'wakeline_" + log + "_"
                + Integer.toHexString(settings.address().database().hashCode()) + "'";
    }

    @Override
    public synchronized boolean tryAcquire() {
        return ask("select get_lock(" + lock + ", 0)").equals("1");
    }

    /** A process that stands by may get the lock between the end of its holder and this request, and is then ended in turn. */
    @Override
    public synchronized void seize() {
        for (int attempt = 0; attempt < ATTEMPTS_TO_SEIZE; attempt++) {
            String holder = ask("select nullif(is_used_lock(" + lock + "), connection_id())");
            if (!holder.isEmpty()) {
                kill(holder);
            }
            if (ask("select get_lock(" + lock + ", 1)").equals("1")) {
                return;
            }
        }
        throw new RetryableException(
                "Other processes keep taking the lock " + lock + " at the source " + settings + ".");
    }

    @Override
    public synchronized boolean renew() {
        try {
            return server != null
                    && ask("select is_used_lock(" + lock + ") = connection_id()")
                            .equals("1");
        } catch (WakelineException lost) {
            return false;
        }
    }

    @Override
    public Duration renewalInterval() {
        return Comparators.min(LONGEST_INTERVAL, settings.timeout().dividedBy(4));
    }

    /** The server keeps nothing for a reader, and does not say whose its readers are. So whoever has the lock counts as reading. */
    @Override
    public Status status() {
        try (Server own = Server.connect(settings)) {
            Optional<String> holder = Optional.of(own.link().text("select is_used_lock(" + lock + ")"))
                    .filter(id -> !id.isEmpty());
            return new Status(
                    holder.map(id -> own.link()
                            .text("select coalesce(max(host), 'connection " + id
                                    + "') from information_schema.processlist where id = " + id)),
                    OptionalLong.empty(),
                    holder.isPresent());
        }
    }

    @Override
    public void close() {
        Server open = server;
        server = null;
        if (open != null) {
            open.close();
        }
    }

    /** After a switchover the lock on the former primary means nothing, so the connection is given up. */
    private String ask(String query) {
        try {
            Server open = server;
            if (open == null) {
                open = Server.connect(settings);
                server = open;
                open.link().execute("set wait_timeout = " + settings.timeout().toSeconds());
            } else {
                open.requireStillPrimary();
            }
            return open.link().text(query);
        } catch (WakelineException failure) {
            close();
            throw failure;
        }
    }

    private void kill(String connection) {
        try {
            requireNonNull(server).link().execute("kill " + connection);
        } catch (ServerRefusal refusal) {
            if (refusal.code() != ServerRefusal.NO_SUCH_CONNECTION) {
                throw refusal;
            }
        }
    }
}
