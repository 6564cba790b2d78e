package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The transactions that the stream has brought and that other sessions may not see yet. A commit is in the server's log before
 * it is visible, and for as long as it waits for a synchronous standby. A chunk that missed one would undo it.
 */
final class StreamedTransactions {
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(500);

    /** The lowest and the highest of their ids. It is stored with the position, so that the next session knows too. */
    record Span(int first, int last) {
        Span with(int xid) {
            return new Span(xid - first < 0 ? xid : first, xid - last > 0 ? xid : last);
        }

        boolean has(int xid) {
            return xid - first >= 0 && xid - last <= 0;
        }
    }

    private final Database database;
    private final List<Integer> unconfirmed = new ArrayList<>();
    private Visibility lastSeen;
    private @Nullable Span span;
    private Deadline nextCheck = Deadline.after(CHECK_INTERVAL);

    /** Of an earlier session's span, only those count that are still not visible. */
    StreamedTransactions(Database database, Optional<Span> earlier) {
        this.database = database;
        this.lastSeen = Visibility.now(database);
        earlier.ifPresent(stored -> {
            lastSeen.open().stream().filter(stored::has).forEach(this::add);
            for (int xid = lastSeen.next() - stored.first() > 0 ? lastSeen.next() : stored.first();
                    stored.has(xid);
                    xid++) {
                add(xid);
            }
        });
    }

    void add(int xid) {
        if (!lastSeen.sees(xid)) {
            unconfirmed.add(xid);
            span = span == null ? new Span(xid, xid) : span.with(xid);
        }
    }

    /** Now and then, it first forgets those that have become visible. */
    Optional<Span> span() {
        if (span != null && nextCheck.passed()) {
            check();
        }
        return Optional.ofNullable(span);
    }

    /** Those that were not visible a moment ago. */
    Set<Integer> invisible() {
        if (span != null) {
            check();
        }
        return Set.copyOf(unconfirmed);
    }

    private void check() {
        List<Integer> before = List.copyOf(unconfirmed);
        lastSeen = Visibility.now(database);
        nextCheck = Deadline.after(CHECK_INTERVAL);
        unconfirmed.clear();
        span = null;
        before.forEach(this::add);
    }
}
