package io.wakeline.cdc.postgres;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import java.util.Map;
import java.util.stream.Stream;

/** Asks who holds which locks, so that nothing of ours has to wait for one. */
final class Locks {
    /** A prepared transaction's locks have no process, and keep their virtual id. */
    private static final String WRITERS = """
            with held as materialized (select * from pg_locks where granted)
            select distinct w.relation, x.transactionid::text::bigint
            from held w join held x using (virtualtransaction)
            where w.relation = any (?::oid[]) and w.mode not in ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock')
                and w.database = (select oid from pg_database where datname = current_database())
                and x.locktype = 'transactionid' and x.mode = 'ExclusiveLock'""";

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

    /** Whether anybody waits for a table that a connection of ours has locked. */
    static boolean isInTheWay(Database database, int process) {
        return !database.query(
                        "select from pg_locks where not granted and locktype = 'relation' and ? = any (pg_blocking_pids(pid)) limit 1",
                        row -> true,
                        process)
                .isEmpty();
    }
}
