package io.wakeline.cdc.postgres;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.testkit.testing.HistorySubject;
import io.wakeline.cdc.testkit.testing.LoadHistory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LoadHistoryOnPostgresTest {
    /** A kind of key: its columns, and the SQL that makes their values from the number {@code k}. Each value ends with that number. */
    enum Key {
        INTEGER("id int primary key", "id", "k"),
        UUID("id uuid primary key", "id", "(substr(md5(k::text), 1, 29) || 'f' || lpad(k::text, 2, '0'))::uuid"),
        ICU_TEXT("id text collate \"und-x-icu\" primary key", "id", "substr('aBéZ_''', k % 6 + 1, 1) || k"),
        COMPOSITE("part citext, id int, primary key (part, id)", "part, id", "substr('aBcD', k % 4 + 1, 1), k"),
        DEFERRABLE("id int primary key deferrable", "id", "k"),
        ABSENT("id int", "id", "k");

        final String definition;
        final String columns;
        final String values;

        Key(String definition, String columns, String values) {
            this.definition = definition;
            this.columns = columns;
            this.values = values;
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"COMPOSITE", "ABSENT"})
    @org.junit.jupiter.api.Tag("slow")
    void copiesAlwaysAddUpAndEventsComeOnce(Key key) throws Exception {
        check(key, 13);
    }

    @ParameterizedTest
    @EnumSource(Key.class)
    @org.junit.jupiter.api.Tag("slow")
    void theSameWithEveryKindOfKey(Key key) throws Exception {
        check(key, 15);
    }

    @Property(seed = "14", tries = 6, shrinking = ShrinkingMode.OFF)
    @net.jqwik.api.Tag("slow")
    void theSameAtLength(@ForAll Key key, @ForAll long seed) throws Exception {
        check(key, seed);
    }

    @Property(seed = "15", tries = 6, shrinking = ShrinkingMode.OFF)
    @net.jqwik.api.Tag("slow")
    void theSameWithWholeRows(@ForAll Key key, @ForAll long seed) throws Exception {
        Assume.that(key != Key.DEFERRABLE);
        check(key, CaptureRegistration.of("public.t").wholeRows(), seed);
    }

    private static void check(Key key, long seed) throws Exception {
        check(key, CaptureRegistration.of("public.t"), seed);
    }

    private static void check(Key key, CaptureRegistration registration, long seed) throws Exception {
        try (TestDatabase db = TestServer.shared().newDatabase("encoding 'UTF8' template template0");
                Connection connection = db.connect()) {
            db.run(
                    "create extension citext",
                    "create table t (" + key.definition
                            + ", k int, v bigint, prev bigint, big text); alter table t alter big set storage external");
            if (key == Key.ABSENT || key == Key.DEFERRABLE) {
                db.run("alter table t replica identity full");
            }
            LoadHistory.check(
                    new Subject(db, connection, key, key == Key.ABSENT && registration.keepsRows() ? 1 : 0),
                    registration,
                    seed);
        }
    }

    /** With no key, a reload logs a row that differs as an insert and a later delete, which the sinks would take for a doubled row. */
    private record Subject(TestDatabase db, Connection connection, Key key, int firstMigration)
            implements HistorySubject {
        private static final Pattern NUMBER = Pattern.compile("\\d+$");

        @Override
        public ChangeSource source() {
            return db.source().build();
        }

        @Override
        public void commit(List<Write> writes) {
            run(writes.stream().map(this::sql).collect(Collectors.joining("; ", "begin; ", "; commit")));
        }

        private String sql(Write write) {
            String columns = key.columns + ", k, v, prev" + (write.big() == null ? "" : ", big");
            String values = "select " + key.values + ", k, " + write.v() + ", " + write.prev()
                    + (write.big() == null ? "" : ", '" + write.big() + "'") + " from (select " + write.to()
                    + ") n (k)";
            if (write.from() == null) {
                return "insert into t (" + columns + ") " + values;
            }
            return (write.to() == null ? "delete from t" : "update t set (" + columns + ") = (" + values + ")")
                    + " where k = " + write.from();
        }

        @Override
        public void truncate() {
            run("truncate t");
        }

        @Override
        public void migrate(Random luck) {
            run(List.of(
                            "alter table t add c" + luck.nextInt(1 << 30) + " int default 7",
                            "alter table t alter prev type bigint using prev + 0",
                            "vacuum full t")
                    .get(luck.nextInt(firstMigration, 3)));
        }

        @Override
        public int numberOf(Row row) {
            return Integer.parseInt(NUMBER.matcher(row.cell("id").asText())
                    .results()
                    .findFirst()
                    .orElseThrow()
                    .group());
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
