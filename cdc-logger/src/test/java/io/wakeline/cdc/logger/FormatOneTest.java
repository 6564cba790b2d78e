package io.wakeline.cdc.logger;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;
import static io.wakeline.cdc.logger.testing.QueueSource.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.testing.Logs;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.testing.Released;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FormatOneTest {
    private static final Path STORED = Path.of("src/test/resources/format-1");

    @Test
    void aStoredLogReadsWholeAndCanBeWrittenOn(@TempDir Path copy) throws IOException {
        assertThat(Verification.of(STORED))
                .satisfies(result ->
                        assertThat(result.isSound() && result.notes().isEmpty()).isTrue());
        assertThat(Logs.changes(STORED))
                .map(change -> change.transaction() + " " + change.operation() + " "
                        + change.table().name() + " " + change.before())
                .containsExactly(
                        "2 insert kinds {}",
                        "2 insert notes {}",
                        "2 update orders {id=1, text=row 1}",
                        "3 delete orders {id=2}",
                        "3 truncate notes {}");
        assertThat(Logs.changes(STORED).get(0).after()).isEqualTo(SampleLog.ALL_KINDS);
        assertThat(LoggerControl.of(STORED).registrations())
                .map(each -> each.name() + " " + each.status())
                .containsExactly("public.kinds active", "notes suspended", "public.orders active");

        Released.copy("format-1", copy);
        QueueSource source = SampleLog.source();
        source.insert(ORDERS, 9);
        try (ChangeLogger logger = SampleLog.logger(copy, source).start();
                ConsumerHold hold = logger.log().hold("reader")) {
            logger.awaitCaughtUp(PATIENCE);
            assertThat(hold.checkpoint().flatMap(Checkpoint::position))
                    .contains(logger.log().state().orElseThrow().endOf(2));
        }
        assertThat(Logs.changes(copy)).hasSize(6);
    }
}
