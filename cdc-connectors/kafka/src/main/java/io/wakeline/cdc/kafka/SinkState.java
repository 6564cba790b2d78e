package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.spi.io.FormatVersion;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.common.Uuid;

/**
 * All that the sink stores outside Kafka, in the instance's folder. A route is stored before the first message that follows
 * it, so a replay after a crash may find a route that is newer than its checkpoint, but never an older one.
 *
 * <pre>
 * kafka/checkpoint-topic    the checkpoint's topic and key, once a checkpoint has been committed there
 * kafka/UUID                u8 format version, text topic, list of at most one table, text topic id, varint partitions,
 *                           list of: key schema, bytes prefix, text first position, text last position
 * </pre>
 */
final class SinkState {
    private static final FormatVersion VERSION = new FormatVersion(1);

    private final Path folder;
    private final Path marker;
    private final String key;

    SinkState(SinkContext context) {
        this.folder = context.directory().resolve("kafka");
        this.marker = folder.resolve("checkpoint-topic");
        this.key = context.key();
    }

    boolean hadCheckpointIn(String topic) {
        try {
            return Files.exists(marker) && Files.readString(marker).equals(topic + " " + key);
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + marker, failure);
        }
    }

    void recordCheckpointIn(String topic) {
        if (!hadCheckpointIn(topic)) {
            write(marker, (topic + " " + key).getBytes(UTF_8));
        }
    }

    Optional<Route> route(String topic, Optional<TableName> table) {
        return Optional.of(fileOf(topic, table)).filter(Files::exists).map(SinkState::read);
    }

    List<Route> routes() {
        List<Route> routes = new ArrayList<>();
        try {
            for (Path file : DurableFiles.list(folder)) {
                if (String.valueOf(file.getFileName()).matches("[\\p{XDigit}-]+")) {
                    routes.add(read(file));
                }
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + folder, failure);
        }
        return routes;
    }

    Route store(Route route) {
        ByteWriter out = new ByteWriter();
        VERSION.write(out);
        out.writeText(route.topic());
        out.writeAll(route.table().stream().toList(), table -> SchemaCodec.write(table, out));
        out.writeText(route.topicId().toString());
        out.writeVarint(route.partitions());
        out.writeAll(route.keys(), layout -> {
            SchemaCodec.write(layout.schema(), out);
            out.writeSized(layout.prefix());
            out.writeText(layout.since());
            out.writeText(layout.until());
        });
        write(fileOf(route.topic(), route.table()), out.toByteArray());
        return route;
    }

    void remove(Route route) {
        try {
            Files.deleteIfExists(fileOf(route.topic(), route.table()));
            // A route that came back after a power cut would stop the instance in the middle of the load that fixes it.
            DurableFiles.syncDirectory(folder);
        } catch (IOException failure) {
            throw WakelineException.cannot("delete a file in " + folder, failure);
        }
    }

    private Path fileOf(String topic, Optional<TableName> table) {
        String name = topic + " " + table.map(TableName::toString).orElse("");
        return folder.resolve(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString());
    }

    private static Route read(Path file) {
        try {
            ByteReader in = new ByteReader(Files.readAllBytes(file));
            VERSION.read(in, file);
            return new Route(
                    in.readText(),
                    in.readAll(() -> SchemaCodec.readName(in)).stream().findFirst(),
                    Uuid.fromString(in.readText()),
                    (int) in.readVarint(),
                    in.readAll(() ->
                            new Route.KeyLayout(SchemaCodec.read(in), in.readSized(), in.readText(), in.readText())));
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + file, failure);
        }
    }

    private void write(Path file, byte[] content) {
        try {
            DurableFiles.createDirectories(folder);
            DurableFiles.replace(file, content);
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + file, failure);
        }
    }
}
