package io.wakeline.cdc.jdbc.internal.session;

import com.google.common.collect.Iterables;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointParts;
import io.wakeline.cdc.spi.FencedException;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.Sql;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** One instance's row of {@code wakeline_checkpoints}, which has its checkpoint and its fence. Each part of the checkpoint's state has a
 * row too, under the instance's key, a slash and the part's name. */
public final class Checkpoints {
    private static final String TABLE = "wakeline_checkpoints";
    private static final int PARTS_PER_BATCH = 50;

    private final String consumer;
    private final long fence = new SecureRandom().nextLong();

    private final CheckpointParts parts = new CheckpointParts();
    private String lastHead = "";

    public Checkpoints(String consumer) {
        this.consumer = consumer;
    }

    public static Map<String, String> definition(OwnTables tables) throws SQLException {
        return Map.of(
                TABLE, "consumer " + tables.keyType() + " primary key, fence bigint, checkpoint " + tables.textType());
    }

    /** Throws unless the role may use the table, and create it if it is missing. Changes nothing. */
    public static List<String> check(Target target) {
        try (Session session = target.connect(Session.Settings.THE_USERS)) {
            try {
                tryOut(session);
                return List.of();
            } catch (SQLException failure) {
                throw session.translate(failure, "trying wakeline_checkpoints");
            }
        }
    }

    private static void tryOut(Session session) throws SQLException {
        OwnTables own = new OwnTables(session);
        if (session.dialect.hasTransactionalDdl() || own.has(TABLE)) {
            own.createMissing(definition(own));
            tryToUse(session);
        } else {
            session.dialect.tryOut(session.connection(), "create table " + TABLE + " (consumer int)");
        }
        session.rollback();
    }

    public static void tryToUse(Session session) throws SQLException {
        session.execute("update wakeline_checkpoints set fence = fence where 1 = 0");
        session.execute("insert into wakeline_checkpoints select * from wakeline_checkpoints where 1 = 0");
        session.execute("delete from wakeline_checkpoints where 1 = 0");
    }

    /**
     * Takes over the row, and fences its previous writer. The update waits for any commit in progress, so the
     * checkpoint read afterwards is final. A sole writer first ends any hung writer's transaction, whose locks would
     * block it.
     */
    public Checkpoint takeOver(Session session, SinkContext context) throws SQLException {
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

    public Optional<Checkpoint> stored(Connection connection) throws SQLException {
        Optional<String> head = head(connection);
        return head.isEmpty() ? Optional.empty() : Optional.of(parts.read(head.get(), () -> storedParts(connection)));
    }

    /** Whether what was last given to {@link #store} has been committed. */
    public boolean hasLastStored(Connection connection) throws SQLException {
        return head(connection).equals(Optional.of(lastHead));
    }

    public void store(Connection connection, Checkpoint checkpoint) throws SQLException {
        CheckpointParts.Update update = parts.update(checkpoint, () -> storedParts(connection));
        lastHead = update.head();
        if (Sql.update(
                        connection,
                        "update wakeline_checkpoints set checkpoint = ? where consumer = ? and fence = ?",
                        lastHead,
                        consumer,
                        fence)
                == 0) {
            throw fenced();
        }
        runForEach(
                connection,
                "delete from wakeline_checkpoints where consumer = ?",
                update.removed(),
                name -> List.of(consumer + "/" + name));
        runForEach(
                connection,
                "insert into wakeline_checkpoints values (?, null, ?)",
                update.written().entrySet(),
                part -> List.of(consumer + "/" + part.getKey(), part.getValue()));
    }

    /** The keys of all instances that write to the target. */
    public static List<String> consumers(Connection connection) throws SQLException {
        return Sql.texts(connection, "select consumer from wakeline_checkpoints where fence is not null");
    }

    public static void delete(Connection connection, String consumer) throws SQLException {
        Sql.update(
                connection,
                "delete from wakeline_checkpoints where consumer = ? or substr(consumer, 1, " + (consumer.length() + 1)
                        + ") = ?",
                consumer,
                consumer + "/");
    }

    private Optional<String> head(Connection connection) throws SQLException {
        return Sql.texts(connection, "select checkpoint from wakeline_checkpoints where consumer = ?", consumer)
                .stream()
                .findFirst();
    }

    private Map<String, String> storedParts(Connection connection) throws SQLException {
        String prefix = consumer + "/";
        return Sql.query(
                        connection,
                        "select consumer, checkpoint from wakeline_checkpoints where substr(consumer, 1, "
                                + prefix.length() + ") = ?",
                        row -> Map.entry(row.getString(1).substring(prefix.length()), row.getString(2)),
                        prefix)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private static <T> void runForEach(
            Connection connection, String sql, Set<T> items, Function<T, List<String>> parameters) throws SQLException {
        for (List<T> batch : Iterables.partition(items, PARTS_PER_BATCH)) {
            try (PreparedStatement statement = connection.prepareStatement(sql)) {
                for (T item : batch) {
                    int index = 0;
                    for (String parameter : parameters.apply(item)) {
                        statement.setString(++index, parameter);
                    }
                    statement.addBatch();
                }
                statement.executeBatch();
            }
        }
    }

    /** Throws if another writer has taken over. Unexpected rows are then that writer's work, and not drift. */
    public void requireNotFenced(Connection connection) throws SQLException {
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
