package io.wakeline.cdc.mysql;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.jdbc.testing.Queries;
import io.wakeline.cdc.jdbc.testing.TestMariaDb;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.HistorySubject;
import io.wakeline.cdc.testkit.testing.LoadHistory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("slow")
class LoadHistoryOnMariaDbTest {
    /** A kind of key: its definition, and the assignments that make it from the number {@code k}. Its {@code id} ends with that number. */
    enum Key {
        UNSIGNED("id bigint unsigned primary key", "id = 18446744073709551500 + k"),
        TEXT(
                "id varchar(9) collate latin1_swedish_ci primary key",
                "id = concat(substr('aBéÅ_''', k % 6 + 1, 1), lpad(k, 2, '0'))"),
        WITHOUT_A_TEXT_OF_ITS_OWN(
                "part set('?', 'b'), id varchar(9) charset cp932, primary key (part, id)",
                "part = k % 4, id = concat(elt(k % 3 + 1, _cp932 x'ed40', _cp932 x'ee40', _cp932 x'fb40'), lpad(k, 2, '0'))"),
        COMPOSITE(
                "part enum('z', 'a'), day datetime(3), id int, primary key (part, day, id)",
                "part = k % 2 + 1, day = '2026-01-01' - interval k % 5 * 1000 microsecond, id = k + 100"),
        UUID("id uuid primary key", "id = concat(left(md5(k), 12), '1000a', substr(md5(k), 18, 13), lpad(k, 2, '0'))"),
        ABSENT("id int", "id = k + 100");

        final String definition;
        final String assignments;

        Key(String definition, String assignments) {
            this.definition = definition;
            this.assignments = assignments;
        }
    }

    @Test
    void copiesAlwaysAddUpAndEventsComeOnce() throws Exception {
        check(Key.COMPOSITE, CaptureRegistration.of("public.t"));
    }

    @ParameterizedTest
    @EnumSource(Key.class)
    void theSameWithEveryKindOfKey(Key key) throws Exception {
        check(key, CaptureRegistration.of("public.t"));
    }

    @Test
    void theSameWithWholeRows() throws Exception {
        check(Key.TEXT, CaptureRegistration.of("public.t").wholeRows());
    }

    private static void check(Key key, CaptureRegistration registration) throws Exception {
        Queries.run(TestMariaDb.shared().url(""), "create or replace database public");
        Maria database = new Maria(TestMariaDb.shared(), "public");
        database.run("create table t (k int, " + key.definition + ", v bigint, prev bigint, big text)");
        try (Connection connection = DriverManager.getConnection(database.url() + "&allowMultiQueries=true")) {
            LoadHistory.check(new Subject(database, connection, key), registration, 18);
        }
    }

    private record Subject(Maria database, Connection connection, Key key) implements HistorySubject {
        @Override
        public ChangeSource source() {
            return database.source().build();
        }

        @Override
        public void commit(List<Write> writes) {
            run(writes.stream().map(this::sql).collect(Collectors.joining("; ", "begin; ", "; commit")));
        }

        private String sql(Write write) {
            String values = " set k = " + write.to() + ", " + key.assignments + ", v = " + write.v() + ", prev = "
                    + write.prev() + (write.big() == null ? "" : ", big = '" + write.big() + "'");
            return write.from() == null
                    ? "insert into t" + values
                    : (write.to() == null ? "delete from t" : "update t" + values) + " where k = " + write.from();
        }

        @Override
        public void truncate() {
            run("truncate t");
        }

        @Override
        public void migrate(Random luck) {
            run(List.of(
                            "alter table t add c" + luck.nextInt(1 << 30) + " int default 7",
                            "alter ignore table t force",
                            "optimize table t")
                    .get(luck.nextInt(3)));
        }

        @Override
        public int numberOf(Row row) {
            String id = row.cell("id").asText();
            return Integer.parseInt(id.substring(id.length() - 2));
        }

        private void run(String sql) {
            try {
                Sql.execute(connection, sql);
            } catch (SQLException failure) {
                throw new IllegalStateException(failure);
            }
        }
    }
}
