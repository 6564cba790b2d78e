package io.wakeline.cdc.logger.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Reads logs for assertions. */
public final class Logs {
    public static final Duration PATIENCE = Duration.ofSeconds(60);

    private Logs() {}

    public static List<LogEntry> entries(Path directory) {
        ChangeLog log = ChangeLog.open(directory);
        List<LogEntry> entries = new ArrayList<>();
        log.state().ifPresent(state -> {
            try (LogReader reader =
                    LogReader.open(log, state, table -> true, LogReader.oldest(state, table -> true), Instant.MIN)) {
                for (LogEntry entry = reader.next(); entry != null; entry = reader.next()) {
                    entries.add(entry);
                }
            }
        });
        return entries;
    }

    public static List<Change> changes(Path directory) {
        return entries(directory).stream()
                .filter(Change.class::isInstance)
                .map(Change.class::cast)
                .toList();
    }

    public static List<Integer> ids(Iterable<Change> changes) {
        return StreamSupport.stream(changes.spliterator(), false)
                .map(change -> (Integer) change.row().value("id"))
                .toList();
    }

    public static List<Path> files(Path directory, String ending) {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(
                            file -> Files.isRegularFile(file) && file.toString().endsWith(ending))
                    .sorted()
                    .toList();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Every file's content, to compare or to put back. */
    public static Map<Path, String> snapshot(Path directory) throws IOException {
        Map<Path, String> contents = new TreeMap<>();
        for (Path file : files(directory, "")) {
            contents.put(file, Files.readString(file, ISO_8859_1));
        }
        return contents;
    }

    public static void restore(Path directory, Map<Path, String> contents) throws IOException {
        for (Path file : files(directory, "")) {
            Files.delete(file);
        }
        for (Map.Entry<Path, String> file : contents.entrySet()) {
            Files.writeString(file.getKey(), file.getValue(), ISO_8859_1);
        }
    }
}
