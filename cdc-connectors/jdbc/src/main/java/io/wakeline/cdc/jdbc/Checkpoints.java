package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.Sql;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;

/** One instance's row of {@code wakeline_checkpoints}, which has its checkpoint and its fence. */
final class Checkpoints {
    private static final String TABLE = "wakeline_checkpoints";

    private final String consumer;
    private final long fence = new SecureRandom().nextLong();

    Checkpoints(String consumer) {
        this.consumer = consumer;
    }

    static Map<String, String> definition(OwnTables tables) throws SQLException {
        return Map.of(
                TABLE, "consumer " + tables.keyType() + " primary key, fence bigint, checkpoint " + tables.textType());
    }

    /** Shows whether the role may create the table if need be, and use it. Changes nothing. */
    static void tryOut(Session session) throws SQLException {
        OwnTables own = new OwnTables(session);
        if (session.dialect.hasTransactionalDdl() || own.has(TABLE)) {
            own.createMissing(definition(own));
            tryToUse(session);
        } else {
            session.dialect.tryOut(session.connection(), "create table " + TABLE + " (consumer int)");
        }
        session.rollback();
    }

    static void tryToUse(Session session) throws SQLException {
        session.execute("update wakeline_checkpoints set fence = fence where 1 = 0");
        session.execute("insert into wakeline_checkpoints select * from wakeline_checkpoints where 1 = 0");
    }

    /**
     * Takes the row. The update waits for a commit that is still under way, so what it then reads is final. A sole writer first
     * ends the transaction of any that hangs, whose locks it would wait for otherwise.
     */
    Checkpoint takeOver(Session session, SinkContext context) throws SQLException {
        if (context.sole()) {
            session.dialect.evict(session.connection(), consumer);
            session.rollback();
            session.enlistAs(consumer);
        }
        OwnTables own = new OwnTables(session);
        own.createMissing(definition(own));
        session.commit();
        if (session.update("update wakeline_checkpoints set fence = ? where consumer = ?", fence, consumer) == 0) {
            session.update(
                    "insert into wakeline_checkpoints values (?, ?, ?)", consumer, fence, Checkpoint.START.toString());
        }
        Checkpoint checkpoint = stored(session.connection()).orElseThrow();
        session.commit();
        return checkpoint;
    }

    Optional<Checkpoint> stored(Connection connection) throws SQLException {
        return Sql.texts(connection, "select checkpoint from wakeline_checkpoints where consumer = ?", consumer)
                .stream()
                .map(Checkpoint::parse)
                .findFirst();
    }

    void store(Connection connection, Checkpoint checkpoint) throws SQLException {
        String update = "update wakeline_checkpoints set checkpoint = ? where consumer = ? and fence = ?";
        if (Sql.update(connection, update, checkpoint.toString(), consumer, fence) == 0) {
            throw fenced();
        }
    }

    /** A writer that has been replaced finds rows that it does not expect, and must not blame the target for them. */
    void requireNotFenced(Connection connection) throws SQLException {
        if (Sql.texts(
                        connection,
                        "select consumer from wakeline_checkpoints where consumer = ? and fence = ?",
                        consumer,
                        fence)
                .isEmpty()) {
            throw fenced();
        }
    }

    private FencedException fenced() {
        return new FencedException(
                "Another writer of " + consumer + " has taken over the target, and fenced this one", null);
    }
}
