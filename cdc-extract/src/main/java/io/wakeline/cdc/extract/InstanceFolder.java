package io.wakeline.cdc.extract;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.io.StringReader;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** The files in an instance's folder that people read and write: its PowerExchange lists, its run log, and requests for loads. */
record InstanceFolder(Path path) {
    static final TablePattern ALL = TablePattern.parse("*.*");

    private static final long RUN_LOG_SIZE = 1 << 20;
    private static final String REQUEST = "reload-";

    /** Each request is a file of its own that holds a pattern, so that none is lost to another. */
    void requestLoad(TablePattern tables) {
        try {
            DurableFiles.replace(requestFile(tables), tables.toString().getBytes(UTF_8));
        } catch (IOException failure) {
            throw WakelineException.cannot("keep a request in " + path, failure);
        }
    }

    /** The tables that the consumer is to have loaded again when it next starts. */
    List<TablePattern> loadRequests() {
        List<TablePattern> requests = new ArrayList<>();
        try {
            for (Path file : DurableFiles.list(path)) {
                if (String.valueOf(file.getFileName()).matches(REQUEST + "[\\p{XDigit}-]+")) {
                    requests.add(TablePattern.parse(Files.readString(file)));
                }
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read the requests in " + path, failure);
        }
        return requests;
    }

    void forget(List<TablePattern> requests) {
        try {
            for (TablePattern tables : requests) {
                Files.deleteIfExists(requestFile(tables));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("delete a request in " + path, failure);
        }
    }

    private Path requestFile(TablePattern tables) {
        return path.resolve(REQUEST + UUID.nameUUIDFromBytes(tables.toString().getBytes(UTF_8)));
    }

    /** Adds the lists of {@code config/cdcPublisherPowerExchange.cfg}, if there is one. */
    Selection withLists(Selection selection) {
        Path file = path.resolve("config").resolve("cdcPublisherPowerExchange.cfg");
        Properties properties = new Properties();
        try {
            if (Files.exists(file)) {
                properties.load(new StringReader(Files.readString(file).replace("\uFEFF", "")));
            }
        } catch (IOException | IllegalArgumentException unreadable) {
            throw new ConfigurationException(file + " cannot be read as properties in UTF-8: " + unreadable);
        }
        return selection.plus(
                list(properties, "Extract.captureConsumerIncludeNameList"),
                list(properties, "Extract.captureConsumerExcludeNameList"));
    }

    /** The run log only informs, so a failure to write it stops nothing. */
    void record(String event) {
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
            LoggerFactory.getLogger(InstanceFolder.class).warn("Cannot write {}: {}", file, failure.toString());
        }
    }

    private static List<String> list(Properties properties, String key) {
        return properties.stringPropertyNames().stream()
                .filter(key::equalsIgnoreCase)
                .flatMap(name -> Stream.of(properties.getProperty(name).split(",")))
                .map(String::strip)
                .filter(pattern -> !pattern.isEmpty())
                .toList();
    }
}
