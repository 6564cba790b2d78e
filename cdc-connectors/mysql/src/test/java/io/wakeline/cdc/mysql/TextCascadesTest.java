package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.extract.Pipeline;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A cascade by a foreign key of text is repeated where consumers compare as the server does. Elsewhere the child is loaded again. */
@Tag("slow")
class TextCascadesTest {
    private static final String TABLES = """
            create table p (k varchar(9) collate %1$s primary key, n serial);
            create table c (id serial primary key, k varchar(9) collate %1$s, foreign key (k) references p (k) on delete cascade on update cascade);
            create table g (id bigint unsigned primary key, foreign key (id) references c (id) on delete cascade);
            create table leaf (id serial primary key, k varchar(9) collate %1$s, foreign key (k) references p (k) on delete set null on update cascade)""";

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            MariaDB | utf8mb4_general_ci | ('cafe'), ('x')      | ('CAFE'), ('x')          | false
            MariaDB | utf8mb4_bin        | ('é'), ('e')         | ('é'), ('e')             | false
            MariaDB | latin1_general_cs  | ('a'), ('A')         | ('a'), ('A')             | false
            MariaDB | utf8mb4_general_ci | ('cafe'), ('x')      | ('café'), ('x')          | true
            MariaDB | utf8mb4_unicode_ci | ('ss'), ('x')        | ('ß'), ('x')             | true
            MariaDB | utf8mb4_unicode_ci | ('ab'), ('x')        | (x'610162'), ('x')       | true
            MariaDB | utf8mb4_turkish_ci | ('kir'), ('KIR')     | ('kir'), ('KIR')         | true
            MariaDB | utf8mb4_roman_ci   | ('iu'), ('x')        | ('jv'), ('x')            | true
            MariaDB | utf8mb4_czech_ci   | ('ch'), ('cH')       | ('ch'), ('cH')           | true
            MariaDB | latin1_swedish_ci  | ('y'), ('x')         | ('ü'), ('x')             | true
            8.4     | utf8mb4_0900_ai_ci | ('cafe'), ('cafe ')  | ('CAFE'), ('cafe ')      | false
            8.4     | utf8mb4_0900_ai_ci | ('cafe'), ('x')      | ('café'), ('x')          | true
            8.4     | utf8mb4_0900_as_cs | ('ab'), ('x')        | (x'610162'), ('x')       | true
            8.4     | utf8mb4_tr_0900_ai_ci | ('kir'), ('KIR')  | ('kir'), ('KIR')         | true
            """)
    void theFirstParentTakesItsOwnChildAndNoOther(
            String kind, String collation, String parents, String children, boolean reloads) {
        Replica replica = new Replica(Maria.on(kind), Replica.Target.SQLITE, directory)
                .after(TABLES.formatted(collation), "insert into p (k) values " + parents, insertChildren(children))
                .after("delete from p where n = 1");

        assertThat(replica.rows("g", "count(*)")).containsExactly("1");
        assertThat(replica.rows("leaf", "count(k)")).containsExactly("1");
        assertThat(replica.reloads().contains("leaf")).isEqualTo(reloads);
    }

    /** In cp932 both codes are one character. The parent is not captured, since a replica would hold one key for both. */
    @Test
    void aBinaryCollationTellsCodesApartThatTheirTextDoesNot() {
        Replica replica = new Replica(new Maria(), Replica.Target.SQLITE, directory);
        replica.registrations = List.of(CaptureRegistration.of(replica.source.name() + ".leaf"));
        String both = "(x'ed40'), (x'fa5c')";

        replica.after(TABLES.formatted("cp932_bin"), "insert into p (k) values " + both, insertChildren(both))
                .after("delete from p where n = 1");

        assertThat(replica.rows("leaf", "count(k)")).containsExactly("1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "insert into leaf (k) values ('café')",
                "update leaf set k = 'café'",
                "update p set k = 'café'; set foreign_key_checks = 0; update p set k = 'cafe'"
            })
    void anAccentThatArrivesAfterTheLoadIsRememberedAcrossRestarts(String write) {
        Replica replica = new Replica(new Maria(), Replica.Target.SQLITE, directory)
                .after(
                        TABLES.formatted("utf8mb4_general_ci"),
                        "insert into p (k) values ('cafe')",
                        insertChildren("('cafe')"))
                .after(write);
        assertThat(replica.reloads()).isEmpty();

        assertThat(replica.after("delete from p").rows("leaf", "count(k)")).containsExactly("0");
    }

    @Test
    void aChildWithAnAccentIsLoadedAgainOnlyForAParentThatTheServerTakesForEqual() {
        Replica replica = new Replica(new Maria(), Replica.Target.SQLITE, directory);
        replica.source.run(
                TABLES.formatted("utf8mb4_general_ci"),
                "insert into p (k) values ('cafe'), ('a'), ('b')",
                insertChildren("('café'), ('A'), ('b')"));
        try (Pipeline running = replica.start()) {
            running.awaitCaughtUp(Replica.PATIENCE);
            replica.source.run("delete from p where k = 'a'", "update p set k = 'c' where k = 'b'");
            running.awaitCaughtUp(Replica.PATIENCE);
            assertThat(replica.reloads()).isEmpty();
            replica.source.run("delete from p where k = 'cafe'");
            running.awaitCaughtUp(Replica.PATIENCE);
        }

        assertThat(replica.after().rows("leaf", "count(k)")).containsExactly("1");
        assertThat(replica.reloads()).contains("leaf");
    }

    @Test
    void aKeyThatDoesNotActCausesNoReload() {
        Replica replica = new Replica(new Maria(), Replica.Target.SQLITE, directory)
                .after("""
                        create table p (id int primary key, k varchar(9) unique); insert into p values (1, 'é'), (2, 'x');
                        create table by_text (id int primary key, k varchar(9), foreign key (k) references p (k) on update cascade);
                        create table by_id (id int primary key, foreign key (id) references p (id) on delete cascade on update cascade);
                        insert into by_text values (1, 'é'); insert into by_id values (1), (2)""")
                .after("delete from p where id = 2; update p set id = 3");

        assertThat(replica.reloads()).isEmpty();
    }

    private static String insertChildren(String values) {
        return "insert into c (k) values " + values
                + "; insert into g select id from c; insert into leaf select * from c";
    }
}
