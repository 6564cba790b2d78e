package io.wakeline.cdc.testkit.testing;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.extract.Extraction;
import io.wakeline.cdc.extract.Undo;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSource;
import java.io.IOException;
import java.io.UncheckedIOException;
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

    /** The number of the last transaction that has a change. */
    public long lastTransaction() {
        try (Extraction all =
                Extraction.builder(ChangeLog.open(directory)).acceptCascades().batch()) {
            return all.stream().mapToLong(Change::transaction).max().orElseThrow();
        }
    }

    public String undo(long transaction, String... tables) {
        StringBuilder script = new StringBuilder();
        try {
            Undo.of(ChangeLog.open(directory), source, transaction)
                    .include(tables)
                    .writeTo(script);
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
        return script.toString();
    }

    /** Catches up, and writes the undo script of the last transaction. */
    public String undoLast() {
        return undo(catchUp().lastTransaction());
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
