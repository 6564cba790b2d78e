package io.wakeline.cdc.jdbc.internal.replica;

import com.google.common.collect.ImmutableMap;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.jdbc.internal.session.Checkpoints;
import io.wakeline.cdc.jdbc.internal.session.OwnTables;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.spi.BoundsCodec;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.storage.FormatVersion;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The sink's two bookkeeping tables in the target. One holds the {@link Checkpoints}. {@code wakeline_tables} records,
 * for each target table, which instance writes it and which schema its rows have. It also holds the entries of
 * {@link SharedTables}.
 */
final class Ledger {
    /** An entry is, in Base64: u8 version, schema, u8 owned, u8 created, from version 2 a list of at most one
     * stage: bounds, text definition, u8 discarded; and from version 3 u8 stale. */
    private static final FormatVersion VERSION = new FormatVersion(3);

    /**
     * The record of a staging table, which a load fills instead of the real table.
     *
     * @param definition a digest of the real table's definition when the stage was created
     * @param discarded whether the stage is no longer used, and is waiting to be dropped
     */
    record Stage(Bounds bounds, String definition, boolean discarded) {}

    /**
     * The record of one target table.
     *
     * @param owned whether the sink created or loaded the table, and so may empty it
     * @param created whether the sink created the table, and so may drop it
     * @param stale whether the source table is stale. A dropped or renamed table stays stale forever
     */
    record Entry(
            String consumer, TableSchema schema, boolean owned, boolean created, Optional<Stage> stage, boolean stale) {
        Entry(String consumer, TableSchema schema, boolean owned, boolean created, Optional<Stage> stage) {
            this(consumer, schema, owned, created, stage, false);
        }

        Entry with(TableSchema later) {
            return new Entry(consumer, later, owned, created, stage, stale);
        }

        Entry asStale() {
            return new Entry(consumer, schema, owned, created, stage, true);
        }

        Entry asLive() {
            return new Entry(consumer, schema, owned, created, stage);
        }
    }

    private final Session session;
    private final String consumer;
    private final Checkpoints checkpoints;

    Ledger(Session session, String consumer) {
        this.session = session;
        this.consumer = consumer;
        this.checkpoints = new Checkpoints(consumer);
    }

    Checkpoint takeOver(SinkContext context) throws SQLException {
        Checkpoint checkpoint = checkpoints.takeOver(session, context);
        createMissing();
        session.commit();
        for (String lost : context.replacedKeys(Checkpoints.consumers(session.connection()))) {
            session.update("update wakeline_tables set consumer = ? where consumer = ?", consumer, lost);
            Checkpoints.delete(session.connection(), lost);
        }
        session.commit();
        return checkpoint;
    }

    /** Throws unless the role may create and use the bookkeeping tables. Changes nothing. */
    void tryOut() throws SQLException {
        if (session.dialect.hasTransactionalDdl() || exists()) {
            createMissing();
            Checkpoints.tryToUse(session);
            session.execute("insert into wakeline_tables select * from wakeline_tables where 1 = 0");
            session.execute("delete from wakeline_tables where 1 = 0");
        } else {
            session.dialect.tryOut(session.connection(), "create table wakeline_tables (target int)");
        }
        session.rollback();
    }

    /** Whether {@code wakeline_tables} exists. Rolls back the open transaction. */
    boolean exists() throws SQLException {
        return new OwnTables(session).has("wakeline_tables");
    }

    /** Returns the entry for a table that this instance is about to create. */
    Entry entryFor(TableSchema schema) {
        return new Entry(consumer, schema, true, true, Optional.empty());
    }

    Checkpoints checkpoints() {
        return checkpoints;
    }

    Optional<Entry> find(TableName target) throws SQLException {
        return find(keyOf(target));
    }

    Optional<Entry> find(String key) throws SQLException {
        return Sql.query(
                        session.connection(),
                        "select consumer, entry from wakeline_tables where target = ?",
                        Ledger::entry,
                        key)
                .stream()
                .findFirst();
    }

    /** Returns the entries whose keys start with a prefix, which must contain no SQL wildcard. */
    Map<String, Entry> startingWith(String prefix) throws SQLException {
        return ImmutableMap.copyOf(Sql.query(
                session.connection(),
                "select consumer, entry, target from wakeline_tables where target like ?",
                row -> Map.entry(row.getString(3), entry(row)),
                prefix + "%"));
    }

    /** Waits for any other transaction that has locked this key. The first lock ever taken on a key may fail and need a retry. */
    void lock(String key, TableSchema schema) throws SQLException {
        session.update("update wakeline_tables set consumer = ? where target = ?", consumer, key);
        if (find(key).isEmpty()) {
            insertFirst(key, entryFor(schema));
        }
    }

    /** Inserts the first entry for a key. Asks for a replay if another instance has inserted one concurrently. */
    void insertFirst(String key, Entry entry) throws SQLException {
        try {
            insert(key, entry);
        } catch (SQLException failure) {
            if (Refusals.isDuplicate(failure)) {
                throw new ReplayException(
                        "Another instance has begun to write " + entry.schema().table() + " at the same moment.");
            }
            throw failure;
        }
    }

    List<Entry> stages() throws SQLException {
        return Sql.query(
                        session.connection(),
                        "select consumer, entry from wakeline_tables where consumer = ? and target like ?",
                        Ledger::entry,
                        consumer,
                        "%" + Stages.PREFIX + "%")
                .stream()
                .filter(entry -> entry.stage().isPresent())
                .toList();
    }

    void delete(TableName target) throws SQLException {
        delete(keyOf(target));
    }

    void delete(String key) throws SQLException {
        session.update("delete from wakeline_tables where target = ?", key);
    }

    boolean isOurs(Entry entry) {
        return entry.consumer().equals(consumer);
    }

    /** Saves the entry as belonging to this instance. */
    void save(TableName target, Entry entry) throws SQLException {
        save(keyOf(target), entry);
    }

    void save(String key, Entry entry) throws SQLException {
        delete(key);
        insert(key, entry);
    }

    private void insert(String key, Entry entry) throws SQLException {
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        SchemaCodec.write(entry.schema(), out);
        out.writeBoolean(entry.owned());
        out.writeBoolean(entry.created());
        out.writeAll(entry.stage().stream().toList(), stage -> {
            BoundsCodec.write(stage.bounds(), out);
            out.writeText(stage.definition());
            out.writeBoolean(stage.discarded());
        });
        out.writeBoolean(entry.stale());
        session.update(
                "insert into wakeline_tables values (?, ?, ?)",
                key,
                consumer,
                Base64.getEncoder().encodeToString(out.toByteArray()));
    }

    /** The caller commits. */
    private void createMissing() throws SQLException {
        OwnTables own = new OwnTables(session);
        Map<String, String> tables = new HashMap<>(Checkpoints.definition(own));
        tables.put(
                "wakeline_tables",
                "target " + own.keyType() + " primary key, consumer " + own.keyType() + ", entry " + own.textType());
        own.createMissing(tables);
    }

    private String keyOf(TableName target) {
        return session.dialect.quote(target);
    }

    private static Entry entry(ResultSet row) throws SQLException {
        ByteReader in = new ByteReader(Base64.getDecoder().decode(row.getString(2)));
        int version = VERSION.read(in, "The target's wakeline_tables");
        return new Entry(
                row.getString(1),
                SchemaCodec.read(in),
                in.readBoolean(),
                in.readBoolean(),
                version == 1
                        ? Optional.empty()
                        : in.readAll(() -> new Stage(BoundsCodec.read(in), in.readText(), in.readBoolean())).stream()
                                .findFirst(),
                version >= 3 && in.readBoolean());
    }
}
