package io.wakeline.cdc.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.debezium.scripted.ScriptedDb2;
import io.wakeline.cdc.debezium.scripted.ScriptedServer;
import io.wakeline.cdc.debezium.scripted.ScriptedServer.Field;
import io.wakeline.cdc.debezium.scripted.ScriptedServer.Write;
import io.wakeline.cdc.debezium.scripted.ScriptedSqlServer;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.testkit.testing.Captured;
import java.nio.file.Path;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Debezium's real connectors for SQL Server and Db2, over scripted servers. */
@Tag("slow")
class ChangeTablesTest {
    private static final Field NAME = new Field("NAME", Types.VARCHAR, "varchar", 9, false);

    @TempDir
    Path directory;

    static List<ScriptedServer> servers() {
        return List.of(new ScriptedSqlServer(NAME), new ScriptedDb2(NAME));
    }

    @ParameterizedTest
    @MethodSource("servers")
    void noRestartRepeatsATransaction(ScriptedServer server) {
        server.commit(insert(1), insert(2));
        Captured log = capture(server).catchUp().catchUp();
        assertThat(log.lines()).containsExactly("load [][1 a]", "load [][2 a]");

        server.commit(new Write(row(1, "a"), row(3, "a")), new Write(row(2, "a"), row(4, "a")));
        List<String> once = log.catchUp().lines();
        assertThat(log.catchUp().lines()).isEqualTo(once);
        assertThat(copyOf(log)).containsExactly(3L, 4L);
    }

    @ParameterizedTest
    @MethodSource("servers")
    void aLoadUnderWritesThatTheJobHasYetToCopyDoublesNone(ScriptedServer server) {
        CompletableFuture<Captured> loading =
                CompletableFuture.supplyAsync(() -> capture(server).catchUp());
        int count = 0;
        while (!loading.isDone()) {
            server.commit(insert(count++));
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
        }

        assertThat(copyOf(loading.join().catchUp()))
                .isEqualTo(LongStream.range(0, count).boxed().toList());
        assertThat(loading.join().changes()).map(Change::operation).contains(Operation.LOAD, Operation.INSERT);
    }

    @Test
    void aTransactionWhoseRowsStallIsNotCutShort() {
        ScriptedServer server = new ScriptedSqlServer(NAME);
        server.commit(insert(1), insert(2));
        Captured log = capture(server).catchUp();
        server.commit(new Write(row(1, "a"), row(3, "a")), new Write(row(2, "a"), row(4, "a")));
        server.reading = row -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(
                row.size() > 4 && row.get(0) instanceof byte[] && Objects.equals(row.get(4), 4) ? 1000 : 0));

        assertThat(log.catchUp().changes().stream().skip(2).map(Change::transaction))
                .hasSize(4)
                .containsOnly(log.changes().get(2).transaction());
    }

    @Test
    void aComputedColumnAndAnUnchangedLargeValueAreAbsentAndNotNull() {
        ScriptedServer server = new ScriptedSqlServer(
                NAME,
                new Field("TWICE", Types.INTEGER, "int", 10, true),
                new Field("BIG", Types.VARCHAR, "varchar", ScriptedSqlServer.MAX, false));
        server.commit(new Write(null, row(1, "a", 2, "big")));
        Captured log = capture(server).catchUp();
        server.commit(new Write(row(1, "a", 2, "big"), row(1, "b", 2, "big")));

        assertThat(log.catchUp().lines()).containsExactly("load [][1 a big]", "update [1 a][1 b big]");
    }

    @Test
    void aNewColumnNeverPassesForEmpty() {
        ScriptedServer server = new ScriptedSqlServer();
        server.commit(new Write(null, row(1)));
        Captured log = capture(server).catchUp();
        server.addColumn(NAME);
        server.commit(new Write(row(1, null), row(1, "missed")));

        assertThatThrownBy(new Captured(directory.resolve("new"), server.source(), "APP.T")::catchUp)
                .hasMessageContaining("NAME of APP.T is not in its capture instance");
        server.captureEveryColumn();
        assertThatThrownBy(log::catchUp).hasMessageContaining("reloadAll");
        LoggerControl.of(log.directory()).reloadAll();
        assertThat(log.catchUp().lines()).containsExactly("load [][1]", "truncate [][]", "load [][1 missed]");
    }

    @ParameterizedTest
    @MethodSource("servers")
    void prunedChangesAreAGap(ScriptedServer server) {
        Captured log = capture(server).catchUp();
        server.commit(insert(1));
        server.commit(insert(2));
        log.catchUp();
        server.commit(insert(3));
        server.prune(2);
        assertThat(copyOf(log.catchUp())).containsExactly(1L, 2L, 3L);

        server.commit(insert(4));
        server.commit(insert(5));
        server.prune(1);
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(400));
        assertThatThrownBy(log::catchUp).isInstanceOf(GapException.class);
    }

    @Test
    void timesAreRefusedInAZoneWithDaylightSaving() {
        TimeZone usual = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
        try {
            assertThatThrownBy(
                            capture(new ScriptedDb2(new Field("AT", Types.TIMESTAMP, "timestamp", 26, false)))::catchUp)
                    .hasMessageContaining("-Duser.timezone=UTC");
        } finally {
            TimeZone.setDefault(usual);
        }
    }

    private Captured capture(ScriptedServer server) {
        return new Captured(directory.resolve("log"), server.source(), "APP.T");
    }

    /** The keys that the changes add up to, with a key twice if it came twice. */
    private static List<Long> copyOf(Captured log) {
        List<Long> keys = new ArrayList<>();
        for (Change change : log.changes()) {
            assertThat(change.before().isEmpty()
                            || keys.remove(Long.valueOf(change.before().cell(0).asLong())))
                    .as("the copy has the row of the %s", change)
                    .isTrue();
            if (!change.after().isEmpty()) {
                keys.add(change.after().cell(0).asLong());
            }
        }
        return keys.stream().sorted().toList();
    }

    private static Write insert(int id) {
        return new Write(null, row(id, "a"));
    }

    private static List<Object> row(Object... cells) {
        return Arrays.asList(cells);
    }
}
