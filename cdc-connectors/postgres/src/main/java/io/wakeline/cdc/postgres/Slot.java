package io.wakeline.cdc.postgres;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** The log's replication slot. */
final class Slot {
    private static final Duration FIRST_PATIENCE = Duration.ofSeconds(5);

    private static final String BLOCKERS = """
            select 'process ' || pid || coalesce(' of role ' || usename, '') from pg_stat_activity where backend_xid is not null
            union all
            select 'prepared transaction ' || quote_literal(gid) from pg_prepared_xacts
            limit 10""";

    private static final String ALL = """
            select slot_name, active, pg_size_pretty(coalesce(pg_current_wal_lsn() - restart_lsn, 0)) from pg_replication_slots
            where slot_name ~ '^wakeline_[0-9a-f]{16}$' and database = current_database() order by 1""";

    private record Facts(long confirmed, boolean lost, boolean here) {}

    private final Database database;
    private final String name;
    private final boolean temporary;
    private Duration patience = FIRST_PATIENCE;

    Slot(Database database, LogId log, SourceSettings settings) {
        TemporaryGroup group = settings.group();
        this.database = database;
        this.name = group == null ? nameOf(log) : group.slotOf(log);
        this.temporary = group != null;
    }

    static String nameOf(LogId log) {
        return "wakeline_" + log;
    }

    /** This database's slots that are named as ours are. */
    static List<SourceStream> all(Database database) {
        return database.query(ALL, row -> {
            String slot = row.getString(1);
            LogId log = LogId.parse(slot.substring(slot.indexOf('_') + 1));
            return new SourceStream(
                    log,
                    row.getBoolean(2),
                    "Replication slot " + slot
                            + " belongs to another Wakeline pipeline or instance, which is not running. It keeps "
                            + row.getString(3)
                            + " of WAL. If its owner is gone for good, run: SELECT pg_drop_replication_slot('"
                            + slot + "'); DROP PUBLICATION IF EXISTS " + slot + ", " + Publication.nameOfInserts(log));
        });
    }

    String name() {
        return name;
    }

    /** A temporary slot belongs to the connection that created it, and is dropped when that connection ends. */
    boolean isTemporary() {
        return temporary;
    }

    /** Ends whichever connection reads the slot. The server may not have noticed that its process is gone. */
    void evictReader() {
        Locks.terminate(
                database,
                "select active_pid from pg_replication_slots where slot_name = ? and database = current_database() and active",
                name);
    }

    /** Creates the slot, waiting as long as necessary for open transactions to end. */
    long create(Database replication, SourceSettings settings) {
        String options = settings.failover() ? "(SNAPSHOT 'nothing', FAILOVER)" : "NOEXPORT_SNAPSHOT";
        Optional<Long> start = Optional.empty();
        while (start.isEmpty()) {
            start = tryCreate(
                    replication, name + (temporary ? " TEMPORARY" : "") + " LOGICAL pgoutput " + options, settings);
        }
        return start.get();
    }

    /**
     * Throws if the slot is gone, invalid or past this position, because the server would silently start at the later
     * position. Returns the slot's position.
     */
    long requireReaches(long position) {
        Facts facts = find().orElseThrow(() -> Gaps.of("Replication slot " + name + " is gone"));
        if (facts.lost()) {
            throw Gaps.of("The server has invalidated replication slot " + name
                    + ", as it does past max_slot_wal_keep_size or idle_replication_slot_timeout");
        }
        if (facts.confirmed() > position) {
            throw Gaps.of("Replication slot " + name + " stands at " + Lsn.format(facts.confirmed())
                    + ", past the end of the log at " + Lsn.format(position)
                    + ": someone moved or replaced the slot, or the directory was restored from a backup");
        }
        return facts.confirmed();
    }

    /** Throws if another database has a slot of this name. Slot names are unique across the server. */
    void requireNotElsewhere() {
        find();
    }

    private Optional<Facts> find() {
        Optional<Facts> facts = database
                .query(
                        "select coalesce(confirmed_flush_lsn, '0/0'), wal_status = 'lost' "
                                + (database.version() >= 17 ? "or invalidation_reason is not null" : "")
                                + ", database = current_database() from pg_replication_slots where slot_name = ?",
                        row -> new Facts(Lsn.parse(row.getString(1)), row.getBoolean(2), row.getBoolean(3)),
                        name)
                .stream()
                .findFirst();
        if (facts.filter(found -> !found.here()).isPresent()) {
            throw new GapException(
                    "Replication slot " + name
                            + " belongs to another database of this server. Check the source's URL or, if two pipelines share a name, give each its own");
        }
        return facts;
    }

    /** Advances the slot without a stream. The server has to read its WAL up to that position. */
    void advance(long position, SourceSettings settings) {
        database.allowSilence(settings.timeout().multipliedBy(10));
        Database.onceReleased(() -> database.query(
                "select pg_replication_slot_advance(slot_name, p) from pg_replication_slots, (select ?::pg_lsn) t (p) where slot_name = ? and confirmed_flush_lsn < p",
                row -> true,
                Lsn.format(position),
                name));
        database.allowSilence(settings.timeout());
    }

    void drop() {
        if (find().isEmpty()) {
            return;
        } else if (temporary) {
            evictReader();
        }
        Database.onceReleased(() -> database.query(
                "select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = ?",
                row -> true,
                name));
    }

    /**
     * On a timeout, logs the blocking transactions and doubles the timeout, so that creation eventually succeeds on a
     * busy server.
     */
    private Optional<Long> tryCreate(Database replication, String definition, SourceSettings settings) {
        replication.execute("set lock_timeout = " + patience.toMillis());
        replication.allowSilence(patience.plus(settings.timeout()).multipliedBy(10));
        try {
            return Optional.of(
                    replication.queryOne("CREATE_REPLICATION_SLOT " + definition, row -> Lsn.parse(row.getString(2))));
        } catch (RetryableException failure) {
            if (!ServerErrors.stateOf(failure).equals(ServerErrors.LOCK_TIMEOUT)) {
                throw failure;
            }
            LoggerFactory.getLogger(Slot.class)
                    .warn(
                            "The new slot has to wait until these transactions end: {}",
                            String.join(", ", database.query(BLOCKERS, row -> row.getString(1))));
            patience = patience.toHours() < 1 ? patience.multipliedBy(2) : patience;
            return Optional.empty();
        }
    }
}
