package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.postgres.testing.TestDatabase;
import io.wakeline.cdc.postgres.testing.TestServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A database of its own for each test, and a log to capture it into. */
abstract class PostgresFixture {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path directory;

    TestDatabase db = TestServer.shared().newDatabase();

    @AfterEach
    void freeSlots() {
        db.close();
    }

    ChangeLogger.Builder logger() {
        return logger(db.source());
    }

    ChangeLogger.Builder logger(PostgresSource.Builder source) {
        return ChangeLogger.builder(directory).source(source.build()).register("*.*");
    }

    void sync() {
        sync(logger());
    }

    static void sync(ChangeLogger.Builder builder) {
        try (ChangeLogger logger = builder.start()) {
            logger.awaitCaughtUp(PATIENCE);
        }
    }

    List<Change> changes() {
        try (Extraction all = Extraction.builder(ChangeLog.open(directory)).batch()) {
            return all.stream().toList();
        }
    }

    /** Each change as {@code update t {id=1} {id=1, v=x}}. */
    List<String> story() {
        return changes().stream()
                .map(change -> change.operation() + " " + change.table().name()
                        + (change.before().isEmpty() ? "" : " " + change.before())
                        + (change.after().isEmpty() ? "" : " " + change.after()))
                .toList();
    }

    String slot() {
        return db.slots().get(0);
    }
}
