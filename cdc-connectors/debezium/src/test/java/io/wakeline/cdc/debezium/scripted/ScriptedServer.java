package io.wakeline.cdc.debezium.scripted;

import io.wakeline.cdc.debezium.DebeziumSource;
import io.wakeline.cdc.debezium.scripted.ScriptedDriver.Answer;
import io.wakeline.cdc.spi.ChangeSource;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One table, {@code APP.T}, and a capture job that copies its changes a while after their commit, as the manuals of SQL
 * Server and Db2 describe it. It is no real server, and knows only the statements that the connector and the preset send.
 */
public abstract class ScriptedServer {
    private static final long JOB_DELAY_MILLIS = 300;

    /** A column. The first is the key. */
    public record Field(String name, int type, String typeName, int size, boolean computed) {}

    /** An insert has no old row, and a delete no new one. */
    public record Write(List<Object> before, List<Object> after) {}

    record Commit(long lsn, long time, List<Write> writes) {}

    static final class Session {
        boolean locks;
        List<List<Object>> snapshot;
    }

    /** Is told of each row of a result before it is read. */
    public volatile Consumer<List<Object>> reading = row -> {};

    final List<Field> fields = new ArrayList<>();
    final List<Field> captured = new ArrayList<>();
    final List<List<Object>> rows = new ArrayList<>();
    private final List<Commit> commits = new ArrayList<>();
    private final String host = "server" + UUID.randomUUID();
    private int locks;
    private long pruned;

    ScriptedServer(List<Field> columns) {
        fields.add(new Field("ID", Types.INTEGER, "int", 10, false));
        fields.addAll(columns);
        captured.addAll(fields);
        commits.add(new Commit(0x10, 0, List.of()));
        ScriptedDriver.SERVERS.put(host, this);
    }

    public abstract ChangeSource source();

    /** Waits while the table is locked. */
    public synchronized void commit(Write... writes) {
        try {
            while (locks > 0) {
                wait();
            }
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
        for (Write write : writes) {
            rows.remove(write.before());
            Optional.ofNullable(write.after()).ifPresent(rows::add);
        }
        commits.add(new Commit(0x10L * (commits.size() + 1), System.currentTimeMillis(), List.of(writes)));
    }

    public synchronized void addColumn(Field field) {
        fields.add(field);
        rows.replaceAll(
                row -> Stream.concat(row.stream(), Stream.of((Object) null)).toList());
    }

    /** As a new capture instance does. */
    public synchronized void captureEveryColumn() {
        captured.clear();
        captured.addAll(fields);
    }

    /** Removes all commits but the last few from the change table. */
    public synchronized void prune(int spared) {
        pruned = commits.get(commits.size() - 1 - spared).lsn();
    }

    abstract String catalog();

    /** The statement is in lower case. */
    abstract Answer answer(Session session, String sql, List<Object> parameters) throws SQLException;

    ChangeSource through(Function<String, DebeziumSource.Builder> preset, String rest) {
        return preset.apply("jdbc:scripted://" + host + ":1" + rest)
                .user("cdc")
                .password("secret")
                .property("database.connection.factory.class", ScriptedDriver.class.getName())
                .build();
    }

    synchronized Answer query(Session session, String sql, List<Object> parameters) throws SQLException {
        return answer(session, sql.toLowerCase(Locale.ROOT), parameters);
    }

    synchronized Object end(Session session) {
        locks -= session.locks ? 1 : 0;
        session.locks = false;
        session.snapshot = null;
        notifyAll();
        return null;
    }

    Answer lock(Session session) {
        locks += session.locks ? 0 : 1;
        session.locks = true;
        return Answer.NONE;
    }

    long pruned() {
        return pruned;
    }

    /** What the change table has. */
    Stream<Commit> copied() {
        long now = System.currentTimeMillis();
        return commits.stream().filter(commit -> commit.time() < now - JOB_DELAY_MILLIS && commit.lsn() > pruned);
    }

    long newestCopied() {
        return copied().mapToLong(Commit::lsn).max().orElse(pruned);
    }

    /** One row, once the job has passed a time that {@link #now} has given. */
    static Answer ifCopied(Object time) {
        return Long.parseLong((String) time) < System.currentTimeMillis() - JOB_DELAY_MILLIS
                ? Answer.row(1)
                : Answer.NONE;
    }

    static Answer now() {
        return Answer.row(System.currentTimeMillis());
    }

    static byte[] lsn(long number, int length) {
        return ByteBuffer.allocate(length).putLong(length - Long.BYTES, number).array();
    }

    static long number(Object lsn) {
        return new BigInteger((byte[]) lsn).longValueExact();
    }

    /** The captured columns of some rows. */
    Answer select(List<List<Object>> from) {
        return new Answer(
                captured.stream().map(Field::name).toList(),
                from.stream().map(row -> row.subList(0, captured.size())).toList());
    }

    synchronized Answer describe(String question, Object[] about) {
        List<Object> table = Arrays.asList(catalog(), "APP", "T");
        List<String> names = List.of("TABLE_CAT", "TABLE_SCHEM", "TABLE_NAME");
        return switch (question) {
            case "getTables" -> new Answer(names, List.of(concat(table, "TABLE", null)));
            case "getPrimaryKeys" ->
                new Answer(concat(names, "COLUMN_NAME", "KEY_SEQ"), List.of(concat(table, "ID", 1)));
            case "getColumns" ->
                new Answer(
                        concat(
                                names,
                                "COLUMN_NAME DATA_TYPE TYPE_NAME COLUMN_SIZE - DECIMAL_DIGITS - NULLABLE - COLUMN_DEF - - - ORDINAL_POSITION - - - - - - IS_GENERATEDCOLUMN"
                                        .split(" ")),
                        fields.stream()
                                .map(field -> concat(
                                        table,
                                        field.name(),
                                        field.type(),
                                        field.typeName(),
                                        field.size(),
                                        null,
                                        0,
                                        null,
                                        fields.indexOf(field) == 0 ? 0 : 1,
                                        null,
                                        null,
                                        null,
                                        null,
                                        null,
                                        fields.indexOf(field) + 1,
                                        null,
                                        null,
                                        null,
                                        null,
                                        null,
                                        "NO",
                                        field.computed() ? "YES" : "NO"))
                                .toList());
            default -> Answer.NONE;
        };
    }

    @SafeVarargs
    static <T> List<T> concat(List<T> first, T... more) {
        List<T> all = new ArrayList<>(first);
        for (T each : more) {
            all.add(each);
        }
        return all;
    }
}
