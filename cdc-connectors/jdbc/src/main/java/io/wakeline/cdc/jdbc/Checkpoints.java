package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.Sql;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;

/** One instance's row of {@code wakeline_checkpoints}, which has its checkpoint and its fence. */
final class Checkpoints {
    private static final String TABLE = "wakeline_checkpoints";

    private final Session session;
    private final String consumer;
    private final long fence = new SecureRandom().nextLong();

    Checkpoints(Session session, String consumer) {
        this.session = session;
        this.consumer = consumer;
    }

    static Map<String, String> definition(OwnTables tables) throws SQLException {
        return Map.of(
                TABLE, "consumer " + tables.keyType() + " primary key, fence bigint, checkpoint " + tables.textType());
    }

    /** Takes the row. The update waits for a commit that is still under way, so what it then reads is final. */
    Checkpoint takeOver() throws SQLException {
        if (session.update("update wakeline_checkpoints set fence = ? where consumer = ?", fence, consumer) == 0) {
            session.update(
                    "insert into wakeline_checkpoints values (?, ?, ?)", consumer, fence, Checkpoint.START.toString());
        }
        Checkpoint checkpoint = stored().orElseThrow();
        session.commit();
        return checkpoint;
    }

    /** Shows whether the role may use the table. */
    void tryOut() throws SQLException {
        session.execute("update wakeline_checkpoints set fence = fence where 1 = 0");
        session.execute("insert into wakeline_checkpoints select * from wakeline_checkpoints where 1 = 0");
    }

    Optional<Checkpoint> stored() throws SQLException {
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

    private WakelineException fenced() {
        return new WakelineException(
                "Another writer of " + consumer + " has taken over the target, and fenced this one");
    }
}
