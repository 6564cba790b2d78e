package io.wakeline.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.logger.ChangeLogger;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrivacyTest {
    private final Maria database = new Maria();

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "alter table person add copy text as (lower(EMAIL)) stored | is generated from the masked column email",
                "alter table person change email old_email text, add email text | was masked as email",
                "alter ignore table person rename column email to old_email, add email text | was masked as email",
                "rename table person to swap, other to person, swap to other; update other set id = 5 | holds rows of"
            })
    void noMigrationLetsAMaskedValueIntoTheLog(String migration, String refusal) throws IOException {
        database.run(
                "create table person (id int primary key, email text); insert into person values (1, 'secret'); create table other like person");
        ChangeLogger.Builder builder = ChangeLogger.builder(directory)
                .source(database.source().build())
                .register(database.name() + ".*")
                .register(
                        CaptureRegistration.of(database.name() + ".person").withMask("email", Mask.constant("hidden")));
        try (ChangeLogger logger = builder.start()) {
            logger.awaitCaughtUp(Replica.PATIENCE);
            database.run(migration, "update person set id = id + 1");
            assertThatThrownBy(() -> logger.awaitCaughtUp(Replica.PATIENCE)).hasMessageContaining(refusal);
            database.run("update person set id = id + 1; update other set id = id + 1");
            assertThatThrownBy(() -> logger.awaitCaughtUp(Replica.PATIENCE)).hasMessageContaining(refusal);
        }

        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file, StandardCharsets.ISO_8859_1)).doesNotContain("secret");
            }
        }
    }
}
