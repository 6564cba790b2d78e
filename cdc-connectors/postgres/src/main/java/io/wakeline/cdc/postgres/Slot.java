package io.wakeline.cdc.postgres;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.spi.RetryableException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/** The log's replication slot. */
final class Slot {
    private static final Duration FIRST_PATIENCE = Duration.ofSeconds(5);

    /** A slot's starting point, and the name of the snapshot that shows the database exactly there. */
    record Start(long lsn, String snapshot) {}

    private record Facts(long confirmed, boolean lost, boolean here) {}

    private final Database database;
    private final String name;
    private Duration patience = FIRST_PATIENCE;

    Slot(Database database, LogId log) {
        this.database = database;
        this.name = "wakeline_" + log;
    }

    String name() {
        return name;
    }

    /** Creates the slot, and waits for as long as open transactions make that take. */
    long create(Database replication, SourceSettings settings) {
        String options = settings.failover() ? "(SNAPSHOT 'nothing', FAILOVER)" : "NOEXPORT_SNAPSHOT";
        Optional<Start> start = Optional.empty();
        while (start.isEmpty()) {
            start = tryCreate(replication, name + " LOGICAL pgoutput " + options, settings);
        }
        return start.get().lsn();
    }

    /**
     * Hands a snapshot that matches a point of the stream to another connection, through a slot that lives no longer
     * than that takes. Empty if open transactions are in the way.
     */
    OptionalLong shareSnapshot(Database replication, Database reader, SourceSettings settings) {
        String temporary = name + "_" + HexFormat.of().toHexDigits(new SecureRandom().nextInt());
        Start start = tryCreate(replication, temporary + " TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT", settings)
                .orElse(null);
        if (start == null) {
            return OptionalLong.empty();
        }
        patience = FIRST_PATIENCE;
        reader.begin(Database.SNAPSHOT + "; set transaction snapshot " + Database.literal(start.snapshot()));
        replication.execute("DROP_REPLICATION_SLOT " + temporary);
        return OptionalLong.of(start.lsn());
    }

    /** The server starts at the later of our position and the slot's without a word, so this has to notice. Returns the slot's. */
    long requireReaches(long position) {
        Facts facts = find().orElseThrow(() -> Gaps.of("Replication slot " + name + " is gone"));
        if (facts.lost()) {
            throw Gaps.of(
                    "The server has invalidated replication slot " + name + ", as it does past max_slot_wal_keep_size");
        }
        if (facts.confirmed() > position) {
            throw Gaps.of("Replication slot " + name + " stands at " + Lsn.format(facts.confirmed())
                    + ", past the end of the log at " + Lsn.format(position)
                    + ": someone moved or replaced the slot, or the directory was restored from a backup");
        }
        return facts.confirmed();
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
                    "Replication slot " + name + " belongs to another database of this server. Check the source's URL");
        }
        return facts;
    }

    /** Moves the slot on without a stream. The server has to read its log up to there. */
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
        }
        Database.onceReleased(() -> database.query(
                "select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = ?",
                row -> true,
                name));
    }

    /** A timeout is the chance to say who is in the way. Each is twice the last, so that a busy server is outwaited. */
    private Optional<Start> tryCreate(Database replication, String definition, SourceSettings settings) {
        replication.execute("set lock_timeout = " + patience.toMillis());
        replication.allowSilence(patience.plus(settings.timeout()).multipliedBy(10));
        try {
            return Optional.of(replication.queryOne(
                    "CREATE_REPLICATION_SLOT " + definition,
                    row -> new Start(Lsn.parse(row.getString(2)), Objects.toString(row.getString(3), ""))));
        } catch (RetryableException failure) {
            if (!Database.stateOf(failure).equals(Database.LOCK_TIMEOUT)) {
                throw failure;
            }
            new OpenTransactions(database).report();
            patience = patience.toHours() < 1 ? patience.multipliedBy(2) : patience;
            return Optional.empty();
        }
    }
}
