package io.wakeline.cdc.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WithheldColumnsTest extends PostgresFixture {
    private ChangeLogger.Builder listing(String table) {
        return logger().register(CaptureRegistration.of(table).withColumns("id", "name"));
    }

    @BeforeEach
    void createTable() {
        db.run(
                "create type mood as enum ('ok'); create table emp (id int primary key, name text, ssn text, m mood)",
                "insert into emp values (1, 'a', 'secret')");
    }

    private void assertNoSecret(Iterable<Change> changes) {
        assertThat(changes)
                .isNotEmpty()
                .noneMatch(change -> change.row().toString().contains("secret"));
    }

    @Test
    void aPatternWithAListBeatsAWiderOne() {
        sync(listing("public.e*"));

        assertThat(story()).containsExactly("load emp {id=1, name=a}");
    }

    @Test
    void aRenamedTableIsNotPickedUpWholeByAPattern() {
        sync(listing("public.emp"));
        db.run("alter table emp rename to emp_old; create table emp (like emp_old including all)");

        for (int run = 0; run < 2; run++) {
            assertThatThrownBy(() -> sync(listing("public.emp")))
                    .hasMessageContaining("public.emp_old holds rows of public.emp");
        }
        assertNoSecret(changes());
    }

    @Test
    void columnsThatSwapNamesWriteNothing() {
        sync(listing("public.emp"));
        db.run(
                "alter table emp rename name to x; alter table emp rename ssn to name; alter table emp rename x to ssn",
                "insert into emp values (2, 'b', 'secret')");

        assertThatThrownBy(() -> sync(listing("public.emp"))).hasMessageContaining("was left out under another name");
        assertNoSecret(changes());
    }

    @Test
    void aDoubtThatIsNotAboutColumnsLosesNoChange() {
        sync(listing("public.emp"));
        db.run("update emp set name = 'b'", "alter type mood rename value 'ok' to 'fine'");
        sync(listing("public.emp"));

        assertThat(story()).contains("update emp {id=1} {id=1, name=b}");
    }

    @Test
    void aMapKeepsAColumnOutAfterItIsRenamedAndRefusesAMistypedTable() {
        sync();
        db.run(
                "alter table emp rename ssn to passing",
                "insert into emp values (2, 'b', 'secret')",
                "alter table emp rename passing to ssn_old",
                "insert into emp values (3, 'c', 'secret')");
        sync();
        ChangeLog log = ChangeLog.open(directory);

        try (Extraction changes = Extraction.builder(log)
                .map(ExtractionMap.of("public.*").without("ssn"))
                .batch()) {
            assertNoSecret(changes.stream().toList());
        }
        assertThatThrownBy(() -> Extraction.builder(log)
                        .include("public.*")
                        .map(ExtractionMap.of("public.epm").without("ssn"))
                        .continuous())
                .hasMessageContaining("leaves columns out, but matches no table");
    }
}
