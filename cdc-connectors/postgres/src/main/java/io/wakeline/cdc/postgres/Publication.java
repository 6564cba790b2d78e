package io.wakeline.cdc.postgres;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A publication that the stream reads: either Wakeline's own, which lists only the captured tables, or an
 * administrator's, which is never changed.
 */
final class Publication {
    private static final Logger LOG = LoggerFactory.getLogger(Publication.class);
    /** Concurrent DDL can fail our statement once or twice. After this many failures, the cause is not transient. */
    private static final int ATTEMPTS = 3;

    /**
     * Long enough for the server to cancel autovacuum. We wait for no other lock, because waiting also stalls the
     * stream.
     */
    private static final String BRIEF_WAIT =
            "select set_config('lock_timeout', (setting::int * 3 / 2)::text, true) from pg_settings where name = 'deadlock_timeout'";

    private static final String NO_WAIT = "set local lock_timeout = 1";

    /** Null if nobody holds a conflicting lock, and true if only autovacuum does. */
    private static final String CONFLICTING_LOCKS = """
            select bool_and(a.pid is not null and a.usesysid is null)::text
            from pg_locks l left join pg_stat_activity a on a.pid = l.pid
            where relation = to_regclass(?) and database = (select oid from pg_database where datname = current_database())
                and mode not in ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock')""";

    /** The pause after a failed wait for autovacuum. An anti-wraparound vacuum is never cancelled. */
    private static final Duration VACUUM_PAUSE = Duration.ofSeconds(30);

    private static final int TABLES_AT_ONCE = 50;

    /** The tables whose updates fail while they are published, since they or a partition of theirs have no replica identity. */
    private static final String WITHOUT_IDENTITY = """
            select n.nspname, c.relname
            from pg_class t join pg_class c on c.oid in (t.oid, pg_partition_root(t.oid)) join pg_namespace n on n.oid = c.relnamespace
            where t.relkind = 'r' and t.relreplident <> 'f' and not exists (
                select from pg_index where indrelid = t.oid and indimmediate
                    and case t.relreplident when 'd' then indisprimary when 'i' then indisreplident end)""";

    /** Whether it sends all operations, sends partitions under their root's name, and sends generated columns. */
    record Facts(long oid, boolean allOperations, boolean viaRoot, boolean sendsGenerated) {}

    /** What has to happen in the transaction that adds a table, if anything. */
    interface OnAdding {
        OnAdding NOTHING = table -> Optional.empty();

        Optional<Runnable> of(TableName table);
    }

    private final Database database;
    private final Ownership ownership;
    private final String name;
    private final boolean own;
    private final String operations;

    /** Null unless other processes share this publication. */
    private final @Nullable TemporaryGroup group;

    private final Map<TableName, Integer> failures = new HashMap<>();
    private final Set<TableName> locked = new HashSet<>();
    private Deadline nextVacuumWait = Deadline.now();

    private Publication(
            Database database, Ownership ownership, String name, String operations, @Nullable TemporaryGroup group) {
        this.group = group;
        this.ownership = ownership;
        this.database = database;
        this.name = name;
        this.operations = operations;
        this.own = !operations.isEmpty();
    }

    /** The publication of all changes: the administrator's if the settings name one, and otherwise ours. */
    static Publication ofChanges(Database database, Ownership ownership, SourceSettings settings) {
        String administrators = settings.publication();
        return administrators != null
                ? new Publication(database, ownership, administrators, "", null)
                : ours(database, ownership, settings.group());
    }

    private static Publication ours(Database database, Ownership ownership, @Nullable TemporaryGroup group) {
        return new Publication(
                database,
                ownership,
                group == null ? Slot.nameOf(ownership.log()) : group.publication(),
                "insert, update, delete, truncate",
                group);
    }

    /** The insert-only publication for {@link EventTables}. */
    static Publication ofInserts(Database database, Ownership ownership) {
        return new Publication(database, ownership, nameOfInserts(ownership.log()), "insert", null);
    }

    static String nameOfInserts(LogId log) {
        return Slot.nameOf(log) + "_inserts";
    }

    static void dropOwn(Database database, Ownership ownership, SourceSettings settings) {
        ours(database, ownership, settings.group()).drop();
        ofInserts(database, ownership).drop();
    }

    String name() {
        return name;
    }

    boolean isOwn() {
        return own;
    }

    Optional<Facts> find() {
        return database
                .query(
                        "select oid, pubinsert and pubupdate and pubdelete and pubtruncate, pubviaroot, "
                                + (database.version() >= 18 ? "pubgencols = 's'" : "false")
                                + " from pg_publication where pubname = ?",
                        row -> new Facts(row.getLong(1), row.getBoolean(2), row.getBoolean(3), row.getBoolean(4)),
                        name)
                .stream()
                .findFirst();
    }

    /** What our own publication will be like once it exists. */
    Facts planned() {
        return new Facts(0, true, true, database.version() >= 18);
    }

    /**
     * Recreates our own publication with these tables, and waits for any that are locked. A shared publication is only
     * created if it is missing.
     */
    void create(Set<TableName> tables, Facts like, PublishFailures publishFailures) {
        if (own) {
            if (group == null) {
                drop();
            }
            ownership.execute(database, () -> {
                // Several processes may start at once.
                database.query("select pg_advisory_xact_lock(hashtext(?), 0)", row -> true, name);
                if (find().isEmpty()) {
                    // From 18 on, a table with whole before images cannot be updated unless its generated columns are
                    // published.
                    database.execute("create publication " + Database.quote(name) + " with (publish = '" + operations
                            + "', publish_via_partition_root = true"
                            + (like.sendsGenerated() ? ", publish_generated_columns = stored)" : ")"));
                }
            });
            while (keepOnly(tables, OnAdding.NOTHING, publishFailures) && !Collections.disjoint(locked, tables)) {
                LockSupport.parkNanos(100_000_000);
            }
        }
    }

    /** Adds and drops tables so that our own publication lists exactly these. Returns whether its tables differed.
     * A shared one keeps a table that another process may want, unless that would make the table's updates fail.
     */
    boolean keepOnly(Set<TableName> tables, OnAdding onAdding, PublishFailures publishFailures) {
        if (!own) {
            return false;
        }
        Set<TableName> published =
                Set.copyOf(database.query("""
                select n.nspname, c.relname
                  from pg_publication p join pg_publication_rel r on r.prpubid = p.oid
                  join pg_class c on c.oid = r.prrelid join pg_namespace n on n.oid = c.relnamespace
                 where p.pubname = ?""", row -> new TableName(row.getString(1), row.getString(2)), name));
        Set<TableName> unwanted = Sets.difference(published, tables);
        if (group != null && !unwanted.isEmpty() && group.hasOtherSelections(database)) {
            unwanted = Sets.intersection(
                    unwanted,
                    Set.copyOf(database.query(
                            WITHOUT_IDENTITY, row -> new TableName(row.getString(1), row.getString(2)))));
        }
        alter("drop", unwanted, publishFailures);
        Set<TableName> plain = new HashSet<>();
        for (TableName table : Sets.difference(tables, published)) {
            onAdding.of(table)
                    .ifPresentOrElse(also -> alter("add", table, also, publishFailures), () -> plain.add(table));
        }
        alter("add", plain, publishFailures);
        locked.removeIf(table -> tables.contains(table) == published.contains(table));
        return !unwanted.isEmpty() || !published.containsAll(tables);
    }

    /** Drops our own publication, unless another process still shares it. */
    void drop() {
        if (own && (group == null || !group.hasMemberOtherThan(ownership.log(), database))) {
            ownership.execute(database, () -> database.execute("drop publication if exists " + Database.quote(name)));
        }
    }

    /** Tables that fail are retried at the next survey. */
    private void alter(String verb, Set<TableName> tables, PublishFailures publishFailures) {
        for (List<TableName> batch : Iterables.partition(tables, TABLES_AT_ONCE)) {
            if (batch.size() == 1 || !Collections.disjoint(locked, batch) || !tryAll(verb, batch)) {
                batch.forEach(table -> alter(verb, table, () -> {}, publishFailures));
            }
        }
    }

    private boolean tryAll(String verb, List<TableName> tables) {
        try {
            run(NO_WAIT, verb, tables, () -> {});
            return true;
        } catch (WakelineException oneOfThem) {
            return false;
        }
    }

    /** ONLY keeps inheriting tables from being published too. Partitions are published either way. */
    private void run(String wait, String verb, List<TableName> tables, Runnable also) {
        ownership.execute(database, () -> {
            also.run();
            database.execute(wait + "; alter publication " + Database.quote(name) + " " + verb + " table "
                    + tables.stream()
                            .map(table -> "only " + Database.quote(table))
                            .collect(Collectors.joining(", ")));
        });
    }

    private void waitFor(TableName table) {
        if (locked.add(table)) {
            LOG.warn(
                    "Table {} is locked, as by an index build, a migration or a long transaction, so the publication has to wait for it",
                    table);
        }
    }

    private void alter(String verb, TableName table, Runnable also, PublishFailures publishFailures) {
        try {
            String onlyVacuum = database.queryOne(
                    CONFLICTING_LOCKS, row -> String.valueOf(row.getString(1)), Database.quote(table));
            if (onlyVacuum.equals("true") && nextVacuumWait.passed()) {
                nextVacuumWait = Deadline.after(VACUUM_PAUSE);
                run(BRIEF_WAIT, verb, List.of(table), also);
                nextVacuumWait = Deadline.now();
            } else if (onlyVacuum.equals("null")) {
                run(NO_WAIT, verb, List.of(table), also);
            } else {
                waitFor(table);
                return;
            }
            locked.remove(table);
            failures.remove(table);
        } catch (WakelineException failure) {
            if (Set.of(ServerErrors.LOCK_TIMEOUT, ServerErrors.DEADLOCK).contains(ServerErrors.stateOf(failure))) {
                waitFor(table);
            } else if (failure instanceof RetryableException) {
                throw failure;
            } else {
                locked.remove(table);
                if (failures.merge(table, 1, Integer::sum) == ATTEMPTS) {
                    failures.remove(table);
                    publishFailures.add(table, "cannot be published. " + failure.getMessage());
                }
            }
        }
    }
}
