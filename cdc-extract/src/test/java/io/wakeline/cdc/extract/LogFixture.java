package io.wakeline.cdc.extract;

import static io.wakeline.cdc.logger.testing.Logs.PATIENCE;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.testing.QueueSource;
import io.wakeline.cdc.spi.Checkpoint;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A logger on a source that the test writes to. The notes have a group of their own. */
abstract class LogFixture {
    @TempDir
    Path directory;

    final QueueSource source = new QueueSource();
    ChangeLog log;
    private ChangeLogger logger;

    @BeforeEach
    void openLog() {
        log = ChangeLog.open(directory.resolve("data"));
    }

    @AfterEach
    void closeLogger() {
        if (logger != null) {
            logger.close();
            logger = null;
        }
    }

    void catchUp() {
        if (logger == null) {
            logger = ChangeLogger.builder(directory.resolve("data"))
                    .source(source)
                    .register("public.*")
                    .segmentSize(3 << 20)
                    .groups(GroupDefinitions.builder()
                            .group("quiet")
                            .registration("notes")
                            .build())
                    .start();
        }
        logger.awaitCaughtUp(PATIENCE);
    }

    Optional<Position> holdOf(String name) {
        try (ConsumerHold hold = log.hold(name)) {
            return hold.checkpoint().flatMap(Checkpoint::position);
        }
    }
}
