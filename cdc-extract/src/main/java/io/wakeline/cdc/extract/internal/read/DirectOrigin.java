package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.DirectCapture;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.DurableFiles;
import io.wakeline.cdc.support.storage.Checksummed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A source that is read with no log in between. A directory keeps each consumer's log id, checkpoint and state. */
public sealed class DirectOrigin implements Origin permits NamedOrigin {
    private final Path home;
    private final DirectCapture capture;

    public DirectOrigin(Path home, DirectCapture capture) {
        this.home = home;
        this.capture = capture;
    }

    public Path home() {
        return home;
    }

    public DirectCapture capture() {
        return capture;
    }

    public DirectOrigin with(DirectCapture other) {
        return new DirectOrigin(home, other);
    }

    @Override
    public ConsumerHold hold(String name) {
        return consumers().hold(name);
    }

    @Override
    public boolean drop(String name) {
        return folder(name).delete(() -> hold(name), () -> Predecessors.drop(logId(name), capture.source()));
    }

    @Override
    public ConsumerFolder folder(String name) {
        return new ConsumerFolder(consumers().instanceDirectory(name));
    }

    @Override
    public Replay replay() {
        return Replay.FROM_SOURCE;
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
    public boolean isTemporary() {
        return capture.isTemporary();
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
        boolean reloadsAll =
                folder(name).requests(ConsumerFolder.Request.RELOAD).contains(ConsumerFolder.ALL);
        boolean withoutRows = pin(start) instanceof Start.End;
        // A temporary stream still needs its loads, for the truncate that starts each one.
        DirectCapture.Beginning usual =
                withoutRows && !isTemporary() ? DirectCapture.Beginning.WITHOUT_LOAD : DirectCapture.Beginning.USUAL;
        return (withoutRows && isTemporary() ? capture.withRowsOnlyOnRequest() : capture)
                .open(
                        logId(name),
                        checkpoint.orElse(Checkpoint.START),
                        folder(name).path(),
                        reloadsAll ? DirectCapture.Beginning.RELOAD_ALL : usual);
    }

    /**
     * Restarts the loads, since an uncommitted row may be deleted before its chunk is read again, and no change would
     * report that.
     */
    @Override
    public Checkpoint afterUncommittedRows(String name, Checkpoint checkpoint) {
        return capture.restartLoads(logId(name), checkpoint);
    }

    @Override
    public void requireHistory() {
        throw new ConfigurationException(
                "Direct mode has no history, so an instance cannot be reset to another position. To have every table loaded again, run: "
                        + Remedies.reloadAll());
    }

    @Override
    public List<String> problemsOfReader(Optional<String> name) {
        return name.isPresent()
                ? List.of()
                : List.of("A reader in direct mode needs a name, under which the source tracks its position");
    }

    /** Throws if there is no directory, and so nothing to recover. */
    public void requireRecoverable() {}

    /** Empty if the consumer has never run, and so has no log id yet. */
    public Optional<LogId> knownIdentity(String name) {
        return Files.exists(folder(name).path().resolve("identity")) ? Optional.of(logId(name)) : Optional.empty();
    }

    /** Returns the consumer's log id, which is made durable before the source creates anything under it. */
    public LogId logId(String name) {
        Path folder = folder(name).path();
        Path file = folder.resolve("identity");
        try {
            if (!Files.exists(file)) {
                DurableFiles.replace(
                        file,
                        Checksummed.wrap(out -> out.writeLong(
                                Predecessors.newId(folder, capture.source()).value())));
            }
            return new LogId(Checksummed.unwrap(Files.readAllBytes(file))
                    .orElseThrow(() -> new LogDamageException(file, 0, "its checksum is wrong"))
                    .readLong());
        } catch (IOException failure) {
            throw WakelineException.cannot("keep an identity in " + file, failure);
        }
    }

    private ChangeLog consumers() {
        return ChangeLog.open(home.resolve("direct"));
    }
}
