package io.wakeline.cdc.extract.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.InstanceState;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * The user-facing files of a consumer: the PowerExchange lists and the run log in its folder, and the requests in its
 * state.
 */
public record ConsumerFolder(Path path, InstanceState state) {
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

    public ConsumerFolder(Path path) {
        this(path, InstanceState.in(path));
    }

    String name() {
        return String.valueOf(path.getFileName());
    }

    /** Stores each request as a separate entry that holds its pattern, so that requests never overwrite each other. */
    public void request(Request kind, TablePattern tables) {
        state.put(keyOf(kind, tables), tables.toString().getBytes(UTF_8));
    }

    /** Withdraws the reload requests that the consumer has not picked up yet. Returns whether there were any. */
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
        return state.keys(kind.prefix()).stream()
                .flatMap(key -> state.get(key).stream())
                .map(pattern -> TablePattern.parse(new String(pattern, UTF_8)))
                .toList();
    }

    void forget(Request kind, List<TablePattern> requests) {
        requests.forEach(tables -> state.remove(keyOf(kind, tables)));
    }

    private static String keyOf(Request kind, TablePattern tables) {
        return kind.prefix() + UUID.nameUUIDFromBytes(tables.toString().getBytes(UTF_8));
    }

    /** Acquires the hold, runs {@code first} and deletes the folder. Returns false if the folder does not exist. */
    boolean delete(Supplier<ConsumerHold> hold, Runnable first) {
        if (!Files.exists(path)) {
            return false;
        }
        try (ConsumerHold held = hold.get()) {
            first.run();
            DurableFiles.deleteTree(path);
            return true;
        } catch (IOException failure) {
            throw WakelineException.cannot("delete " + path, failure);
        }
    }

    /** Adds the lists of {@code config/cdcPublisherPowerExchange.cfg}, if there is one. */
    public Selection withLists(Selection selection) {
        return PowerExchangeFiles.addLists(path, selection);
    }

    /** Appends to the run log. The run log is only informational, so a failed write is logged and ignored. */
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
