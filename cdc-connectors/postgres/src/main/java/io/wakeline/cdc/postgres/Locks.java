package io.wakeline.cdc.postgres;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import java.util.Map;
import java.util.stream.Stream;

/** Queries who holds which locks, so that Wakeline can avoid waiting for them. */
final class Locks {
    /** A prepared transaction's locks have no process, and keep their virtual id. */
    private static final String WRITERS = """
            with held as materialized (select * from pg_locks where granted)
            select distinct w.relation, x.transactionid::text::bigint
            from held w join held x using (virtualtransaction)
            where w.relation = any (?::oid[]) and w.mode not in ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock')
                and w.database = (select oid from pg_database where datname = current_database())
                and x.locktype = 'transactionid' and x.mode = 'ExclusiveLock'""";

    private static final String ADVISORY_HOLDERS = """
            select pid from pg_locks where locktype = 'advisory' and granted and objsubid = %d and pid <> pg_backend_pid()
                and classid = %s and objid = %s and database = (select oid from pg_database where datname = current_database())""";

    private Locks() {}

    /** An SQL condition: the relation with this oid can be read without waiting. */
    static String isFree(String oid) {
        return "coalesce((select bool_or(l.pid = pg_backend_pid()) or bool_and(l.mode <> 'AccessExclusiveLock') from pg_locks l where l.relation = "
                + oid + " and l.database = (select oid from pg_database where datname = current_database())), true)";
    }

    /** The open transactions that may have written to each of these relations. */
    static SetMultimap<Long, Integer> writers(Database database, Stream<Long> relations) {
        return ImmutableSetMultimap.copyOf(database.query(
                WRITERS, row -> Map.entry(row.getLong(1), (int) row.getLong(2)), CatalogReader.oidArray(relations)));
    }

    /**
     * A query for the other processes that hold the log's advisory lock. Form 1 is the lock keyed by the log's 64-bit
     * id, and form 2 the lock keyed by its two halves.
     */
    static String advisoryHolders(LogId log, int form) {
        return ADVISORY_HOLDERS.formatted(
                form, log.value() >>> Integer.SIZE, Integer.toUnsignedLong((int) log.value()));
    }

    /** Ends the processes that a query finds. Those of another role are left to the server's timeouts. */
    static void terminate(Database database, String processes, Object... parameters) {
        try {
            database.query(
                    "select pg_terminate_backend(pid) from (" + processes + ") h (pid)", row -> true, parameters);
        } catch (WakelineException failure) {
            if (!ServerErrors.stateOf(failure).equals(ServerErrors.FORBIDDEN)) {
                throw failure;
            }
        }
    }
}
