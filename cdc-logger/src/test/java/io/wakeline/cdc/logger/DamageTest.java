package io.wakeline.cdc.logger;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.store.StorageSettings;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.testing.SimulatedDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DamageTest {
    @Test
    void anyFlippedByteIsReportedWithNoFileChangedOrMakesNoDifference() throws IOException {
        SimulatedDisk sound = new SimulatedDisk();
        SampleLog.write(sound.path("/data"));
        Files.delete(sound.path("/data/status"));
        List<LogEntry> truth = Logs.entries(sound.path("/data"));
        int reported = 0;

        for (Map.Entry<Path, String> file : Logs.snapshot(sound.path("/data")).entrySet()) {
            String name = file.getKey().toString();
            for (int offset = 0; offset < file.getValue().length(); offset++) {
                SimulatedDisk disk = sound.afterKill();
                Path root = disk.path("/data");
                byte[] bytes = file.getValue().getBytes(ISO_8859_1);
                bytes[offset] ^= (byte) (1 << (offset % 8));
                Files.write(disk.path(name), bytes);
                Map<Path, String> before = Logs.snapshot(root);

                Verification verification = Verification.of(root);
                Throwable reading =
                        catchThrowable(() -> assertThat(Logs.entries(root)).isEqualTo(truth));
                assertThat(reading)
                        .satisfiesAnyOf(
                                none -> assertThat(none).isNull(),
                                error -> assertThat(error).isInstanceOf(LogDamageException.class));
                assertThat(reading == null || !verification.isSound()).isTrue();
                assertThat(verification.damage() + " " + verification.notes())
                        .as("offset %d", offset)
                        .contains(name);
                assertThat(Logs.snapshot(root)).isEqualTo(before);
                reported += reading == null ? 0 : 1;

                try {
                    LogWriter.open(new LogDirectory(root), StorageSettings.defaults())
                            .close();
                    assertThat(reading != null || Logs.entries(root).equals(truth))
                            .isTrue();
                } catch (LogDamageException refused) {
                    assertThat(Logs.snapshot(root)).isEqualTo(before);
                }
            }
        }
        assertThat(reported).isGreaterThan(2000);
    }

    @Test
    void verifyNamesEveryDamagedFileAndAMissingIndexIsRebuilt(@TempDir Path root) throws IOException {
        SampleLog.write(root);
        Map<Path, String> whole = Logs.snapshot(root);
        for (Path index : Logs.files(root, ".idx")) {
            Files.delete(index);
        }
        LogWriter.open(new LogDirectory(root), StorageSettings.defaults()).close();
        assertThat(Logs.files(root, ".idx"))
                .isNotEmpty()
                .allSatisfy(index -> assertThat(index).usingCharset(ISO_8859_1).hasContent(whole.get(index)));

        List<Path> segments = Logs.files(root, ".seg");
        Files.delete(segments.get(0));
        Path cut = segments.get(segments.size() - 1);
        Files.write(cut, Arrays.copyOf(Files.readAllBytes(cut), (int) Files.size(cut) - 1));

        assertThat(Verification.of(root).damage())
                .map(LogDamageException::file)
                .containsExactlyInAnyOrder(segments.get(0).toString(), cut.toString());
    }
}
