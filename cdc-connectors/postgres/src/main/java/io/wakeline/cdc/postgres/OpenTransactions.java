package io.wakeline.cdc.postgres;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits out the transactions that would hold up a new slot, so that the stream need not stop for them. */
final class OpenTransactions {
    private static final Logger LOG = LoggerFactory.getLogger(OpenTransactions.class);
    private static final Duration QUIET_TIME = Duration.ofSeconds(5);

    private static final String OPEN =
            "select transactionid::text from pg_locks where locktype = 'transactionid' and granted";
    private static final String BLOCKERS = """
            select 'process ' || pid || coalesce(' of role ' || usename, '')
              from pg_stat_activity where backend_xid is not null
             union all
            select 'prepared transaction ' || quote_literal(gid) from pg_prepared_xacts
             limit 10""";

    private final Database database;
    private final Set<String> awaited = new HashSet<>();
    private long since;

    OpenTransactions(Database database) {
        this.database = database;
    }

    /** Whether all that were open at the first call have ended. After that, the next call is a first one again. */
    boolean haveEnded() {
        List<String> open = database.query(OPEN, row -> row.getString(1));
        if (awaited.isEmpty()) {
            awaited.addAll(open);
            since = System.nanoTime();
        }
        awaited.retainAll(open);
        if (!awaited.isEmpty() && System.nanoTime() - since > QUIET_TIME.toNanos()) {
            report();
        }
        return awaited.isEmpty();
    }

    void report() {
        LOG.warn(
                "A snapshot has to wait until these transactions end: {}",
                String.join(", ", database.query(BLOCKERS, row -> row.getString(1))));
    }
}
