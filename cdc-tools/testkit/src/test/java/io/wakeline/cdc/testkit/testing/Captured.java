package io.wakeline.cdc.testkit.testing;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;

/** A log in a directory, caught up by a new logger each time. */
public record Captured(Path directory, ChangeSource source, CaptureRegistration registration) {
    public Captured(Path directory, ChangeSource source, String tables) {
        this(directory, source, CaptureRegistration.of(tables));
    }

    public Captured catchUp() {
        try (ChangeLogger logger = ChangeLogger.builder(directory)
                .source(source)
                .register(registration)
                .start()) {
            logger.awaitCaughtUp(Duration.ofSeconds(30));
        }
        return this;
    }

    public List<Change> changes() {
        try (Extraction all = Extraction.builder(ChangeLog.open(directory)).batch()) {
            return all.stream().toList();
        }
    }

    public List<String> lines() {
        return changes().stream()
                .map(change -> change.operation() + " " + text(change.before()) + text(change.after()))
                .toList();
    }

    public static String text(Row row) {
        StringJoiner cells = new StringJoiner(" ", "[", "]");
        for (Cell cell : row) {
            if (cell.isPresent()) {
                cells.add(cell.isNull() ? "NULL" : cell.asText());
            }
        }
        return cells.toString();
    }
}
