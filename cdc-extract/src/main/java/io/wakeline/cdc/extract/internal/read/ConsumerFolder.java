package io.wakeline.cdc.extract.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.slf4j.LoggerFactory;

/** The files in a consumer's folder that people read and write: its PowerExchange lists, its run log, and requests for loads. */
public record ConsumerFolder(Path path) {
    public static final TablePattern ALL = TablePattern.parse("*.*");

    private static final long RUN_LOG_SIZE = 1 << 20;

    /** What can be asked of a consumer. */
    public enum Request {
        RELOAD,
        CANCEL;

        private String prefix() {
            return name().toLowerCase(Locale.ROOT) + "-";
        }
    }

    String name() {
        return String.valueOf(path.getFileName());
    }

    /** Each request is a file of its own that holds a pattern, so that none is lost to another. */
    public void request(Request kind, TablePattern tables) {
        try {
            DurableFiles.replace(requestFile(kind, tables), tables.toString().getBytes(UTF_8));
        } catch (IOException failure) {
            throw WakelineException.cannot("keep a request in " + path, failure);
        }
    }

    /** Takes back the requests for loads that the consumer has yet to take up. Returns whether there were any. */
    public boolean withdraw(List<TablePattern> tables) {
        List<TablePattern> withdrawn = requests(Request.RELOAD).stream()
                .filter(asked -> tables.stream()
                        .anyMatch(pattern -> pattern.equals(ALL)
                                || pattern.equals(asked)
                                || asked.exactName().filter(pattern::matches).isPresent()))
                .toList();
        forget(Request.RELOAD, withdrawn);
        return !withdrawn.isEmpty();
    }

    List<TablePattern> requests(Request kind) {
        List<TablePattern> requests = new ArrayList<>();
        try {
            for (Path file : DurableFiles.list(path)) {
                if (String.valueOf(file.getFileName()).matches(kind.prefix() + "[\\p{XDigit}-]+")) {
                    requests.add(TablePattern.parse(Files.readString(file)));
                }
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read the requests in " + path, failure);
        }
        return requests;
    }

    void forget(Request kind, List<TablePattern> requests) {
        try {
            for (TablePattern tables : requests) {
                Files.deleteIfExists(requestFile(kind, tables));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("delete a request in " + path, failure);
        }
    }

    private Path requestFile(Request kind, TablePattern tables) {
        return path.resolve(
                kind.prefix() + UUID.nameUUIDFromBytes(tables.toString().getBytes(UTF_8)));
    }

    /** Adds the lists of {@code config/cdcPublisherPowerExchange.cfg}, if there is one. */
    public Selection withLists(Selection selection) {
        return PowerExchangeFiles.addLists(path, selection);
    }

    /** The run log only informs, so a failure to write it stops nothing. */
    public void record(String event) {
        Path file = path.resolve("run.log");
        try {
            if (Files.exists(file) && Files.size(file) > RUN_LOG_SIZE) {
                Files.move(file, path.resolve("run.log.1"), StandardCopyOption.REPLACE_EXISTING);
            }
            try (FileChannel channel = DurableFiles.openForWriting(file)) {
                byte[] line = (Instant.now() + " " + event + "\n").getBytes(UTF_8);
                DurableFiles.write(channel, channel.size(), line, line.length);
            }
        } catch (IOException failure) {
            LoggerFactory.getLogger(ConsumerFolder.class).warn("Cannot write {}: {}", file, failure.toString());
        }
    }
}
