package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.BoundsCodec;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.io.ByteReader;
import io.wakeline.cdc.spi.io.ByteWriter;
import io.wakeline.cdc.spi.io.FormatVersion;
import io.wakeline.cdc.spi.io.Sql;
import java.security.SecureRandom;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The sink's two tables in the target. {@code wakeline_checkpoints} has each instance's checkpoint and fence.
 * {@code wakeline_tables} says, for each target table, whose it is and which schema its rows have.
 */
final class Ledger {
    /** An entry is, in Base64: u8 version, schema, u8 owned, u8 created, and from version 2 a list of at most one
     * stage: bounds, text definition, u8 discarded. */
    private static final FormatVersion VERSION = new FormatVersion(2);

    /**
     * What is known of a table that a load is filling in another's stead.
     *
     * @param definition a digest of that other table, as it was when the stage was made
     * @param discarded whether it only has yet to be dropped
     */
    record Stage(Bounds bounds, String definition, boolean discarded) {}

    /**
     * What is known of one target table.
     *
     * @param owned whether the sink created or loaded it, and so may empty it
     * @param created whether the sink created it, and so may drop it
     */
    record Entry(String consumer, TableSchema schema, boolean owned, boolean created, Optional<Stage> stage) {
        Entry with(TableSchema later) {
            return new Entry(consumer, later, owned, created, stage);
        }
    }

    private final Session session;
    private final String consumer;
    private final long fence = new SecureRandom().nextLong();

    Ledger(Session session, String consumer) {
        this.session = session;
        this.consumer = consumer;
    }

    /** Takes the instance's row. The update waits for a commit that is still under way, so what it then reads is final. */
    Checkpoint takeOver() throws SQLException {
        createMissing();
        session.commit();
        if (session.update("update wakeline_checkpoints set fence = ? where consumer = ?", fence, consumer) == 0) {
            session.update(
                    "insert into wakeline_checkpoints values (?, ?, ?)", consumer, fence, Checkpoint.START.toString());
        }
        Checkpoint checkpoint = checkpoint().orElseThrow();
        session.commit();
        return checkpoint;
    }

    /** Shows whether the role may create the tables and use them. */
    void tryOut() throws SQLException {
        if (session.dialect.hasTransactionalDdl() || exists()) {
            createMissing();
            session.execute("update wakeline_checkpoints set fence = fence where 1 = 0");
            session.execute("insert into wakeline_checkpoints select * from wakeline_checkpoints where 1 = 0");
            session.execute("insert into wakeline_tables select * from wakeline_tables where 1 = 0");
            session.execute("delete from wakeline_tables where 1 = 0");
        } else {
            session.dialect.tryOut(session.connection(), "create table wakeline_tables (target int)");
        }
        session.rollback();
    }

    /** Ends the transaction. */
    boolean exists() throws SQLException {
        return has("wakeline_tables");
    }

    /** The entry of a table that this instance is yet to create. */
    Entry entryFor(TableSchema schema) {
        return new Entry(consumer, schema, true, true, Optional.empty());
    }

    Optional<Checkpoint> checkpoint() throws SQLException {
        return Sql.texts(
                        session.connection(),
                        "select checkpoint from wakeline_checkpoints where consumer = ?",
                        consumer)
                .stream()
                .map(Checkpoint::parse)
                .findFirst();
    }

    void store(Checkpoint checkpoint) throws SQLException {
        if (session.update(
                        "update wakeline_checkpoints set checkpoint = ? where consumer = ? and fence = ?",
                        checkpoint.toString(),
                        consumer,
                        fence)
                == 0) {
            throw fenced();
        }
    }

    /** A writer that has been replaced finds rows that it does not expect, and must not blame the target for them. */
    void requireNotFenced() throws SQLException {
        if (Sql.texts(
                        session.connection(),
                        "select consumer from wakeline_checkpoints where consumer = ? and fence = ?",
                        consumer,
                        fence)
                .isEmpty()) {
            throw fenced();
        }
    }

    Optional<Entry> find(TableName target) throws SQLException {
        return Sql.query(
                        session.connection(),
                        "select consumer, entry from wakeline_tables where target = ?",
                        Ledger::entry,
                        keyOf(target))
                .stream()
                .findFirst();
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
        session.update("delete from wakeline_tables where target = ?", keyOf(target));
    }

    boolean isOurs(Entry entry) {
        return entry.consumer().equals(consumer);
    }

    /** Records it as this instance's. */
    void save(TableName target, Entry entry) throws SQLException {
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
        delete(target);
        session.update(
                "insert into wakeline_tables values (?, ?, ?)",
                keyOf(target),
                consumer,
                Base64.getEncoder().encodeToString(out.toByteArray()));
    }

    /** Looks first, since a role may use these tables without being allowed to create any. The caller commits. */
    private void createMissing() throws SQLException {
        String text = session.dialect.typeOf(session.connection(), ColumnType.of(ValueKind.TEXT), false);
        String key = session.dialect.typeOf(session.connection(), new ColumnType(ValueKind.TEXT, 200, 0, ""), true);
        Map<String, String> tables = new TreeMap<>(Map.of(
                "wakeline_checkpoints", "consumer " + key + " primary key, fence bigint, checkpoint " + text,
                "wakeline_tables", "target " + key + " primary key, consumer " + key + ", entry " + text));
        for (String table : List.copyOf(tables.keySet())) {
            if (has(table)) {
                tables.remove(table);
            }
        }
        for (Map.Entry<String, String> table : tables.entrySet()) {
            create(table.getKey(), table.getValue());
        }
    }

    private boolean has(String table) throws SQLException {
        try {
            session.execute("select 1 from " + table + " where 1 = 0");
            return true;
        } catch (SQLException missing) {
            return false;
        } finally {
            session.rollback();
        }
    }

    private void create(String table, String columns) throws SQLException {
        try {
            session.execute("create table if not exists " + table + " (" + columns + ")");
        } catch (SQLException failure) {
            if (Set.of("23505", "42P07", "42710").contains(Objects.toString(failure.getSQLState(), ""))) {
                throw new RetryableException("Another instance was creating " + table + " at the same moment.");
            }
            throw session.translate(failure, "creating " + table + ", for which its role needs the privilege CREATE");
        }
    }

    private String keyOf(TableName target) {
        return session.dialect.quote(target);
    }

    private WakelineException fenced() {
        return new WakelineException(
                "Another writer of " + consumer + " has taken over the target, and fenced this one");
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
                                .findFirst());
    }
}
