package io.wakeline.cdc.extract.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.Preview;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.DirectCapture;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A source that is read with no log in between. The folder keeps each consumer's log id and checkpoint, unless the
 * consumers are shared among processes.
 */
public record DirectOrigin(Path folder, DirectCapture capture, Optional<Sharing> sharing) implements Origin {
    /** The name that processes share, and where those of their sinks that store no checkpoint have it kept. */
    public record Sharing(String name, Optional<CheckpointStore> store) {}

    @Override
    public ConsumerHold hold(String name) {
        return ChangeLog.open(folder).hold(name);
    }

    @Override
    public Path directory(String name) {
        return ChangeLog.open(folder).instanceDirectory(name);
    }

    @Override
    public Optional<DirectOrigin> shared() {
        return sharing.map(any -> this);
    }

    @Override
    public Optional<LogId> awaitIdentity(String name) {
        return Optional.of(logId(name));
    }

    @Override
    public Preview preview(String name) {
        return capture.preview(knownIdentity(name).orElseGet(LogId::random));
    }

    @Override
    public String afterGap(String name) {
        return "";
    }

    @Override
    public Start pin(Start start) {
        if (start instanceof Start.After || start instanceof Start.Time) {
            throw new ConfigurationException(
                    "Direct mode has no history. It starts with a load, or fromEnd() without one");
        }
        return start;
    }

    @Override
    public Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint) {
        boolean reloadsAll = new ConsumerFolder(directory(name))
                .requests(ConsumerFolder.Request.RELOAD)
                .contains(ConsumerFolder.ALL);
        DirectCapture.Beginning usual =
                pin(start) instanceof Start.End ? DirectCapture.Beginning.WITHOUT_LOAD : DirectCapture.Beginning.USUAL;
        return capture.open(
                logId(name),
                checkpoint.orElse(Checkpoint.START),
                directory(name),
                reloadsAll ? DirectCapture.Beginning.RELOAD_ALL : usual);
    }

    /** Empty for a consumer that has never run and has none yet. */
    public Optional<LogId> knownIdentity(String name) {
        return sharing.isPresent() || Files.exists(directory(name).resolve("identity"))
                ? Optional.of(logId(name))
                : Optional.empty();
    }

    /** It is durable before the source creates anything under it. */
    public LogId logId(String name) {
        if (sharing.isPresent()) {
            return new LogId(Hashing.sha256()
                    .hashString(sharing.get().name() + "/" + name, UTF_8)
                    .asLong());
        }
        Path file = directory(name).resolve("identity");
        try {
            if (!Files.exists(file)) {
                DurableFiles.replace(
                        file,
                        Checksummed.wrap(out -> out.writeLong(Predecessors.newId(directory(name), capture.source())
                                .value())));
            }
            return new LogId(Checksummed.unwrap(Files.readAllBytes(file))
                    .orElseThrow(() -> new LogDamageException(file, 0, "its checksum is wrong"))
                    .readLong());
        } catch (IOException failure) {
            throw WakelineException.cannot("keep an identity in " + file, failure);
        }
    }
}
