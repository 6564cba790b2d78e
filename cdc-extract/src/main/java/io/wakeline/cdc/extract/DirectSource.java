package io.wakeline.cdc.extract;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.internal.publish.InstanceFiles;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.logger.spi.DirectCapture;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A source that a {@link Publisher} or a named, continuous {@link Extraction} reads with no log in between. Each consumer
 * has a stream of its own at the source, which is acknowledged only up to what that consumer has committed. So the source
 * retains the backlog of a slow one, and there is no replay.
 */
public final class DirectSource {
    private final Path home;
    private final DirectCapture capture;
    private final Optional<DirectOrigin.Sharing> sharing;

    private DirectSource(Path directory, DirectCapture capture, Optional<DirectOrigin.Sharing> sharing) {
        this.sharing = sharing;
        this.home = directory;
        this.capture = capture;
    }

    /** The directory keeps only each consumer's identity, checkpoint and schemas. */
    public static DirectSource of(Path directory, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                DurableFiles.problem(directory).stream().toList());
        return new DirectSource(directory, DirectCapture.of(source, registrations), Optional.empty());
    }

    /**
     * One with no directory, which any number of processes may share. The name and an instance's own fix its slot and the key
     * of its checkpoint, and that checkpoint holds all of its state. One process at a time runs each instance, and the others
     * stand by.
     */
    public static DirectSource named(String name, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                Names.problem("a pipeline", name).stream().toList());
        return new DirectSource(
                Path.of(System.getProperty("java.io.tmpdir"), "wakeline-" + UUID.randomUUID()),
                DirectCapture.of(source, registrations),
                Optional.of(new DirectOrigin.Sharing(name, Optional.empty())));
    }

    /** Registers all columns of these tables or patterns. */
    public static DirectSource named(String name, ChangeSource source, String... tables) {
        return named(
                name, source, Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /** The same named source, with a place for the checkpoints of callbacks, handlers and other sinks that store none. */
    public DirectSource checkpoints(CheckpointStore store) {
        String name = sharing.orElseThrow(
                        () -> new ConfigurationException("A source that has a directory keeps its checkpoints there"))
                .name();
        return new DirectSource(home, capture, Optional.of(new DirectOrigin.Sharing(name, Optional.of(store))));
    }

    /** Asks the source who runs an instance of a named source, and how much it keeps for it. */
    public SourceLease.Status status(String instance) {
        DirectOrigin shared = origin().shared()
                .orElseThrow(() -> new ConfigurationException("A source that has a directory keeps its status there"));
        return capture.source().lease(shared.logId(instance)).status();
    }

    /** Registers all columns of these tables or patterns. */
    public static DirectSource of(Path directory, ChangeSource source, String... tables) {
        return of(
                directory,
                source,
                Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /** The same, but for these tables or patterns. */
    public DirectSource exclude(String... tables) {
        return new DirectSource(
                home, capture.exclude(Stream.of(tables).map(TablePattern::parse).toList()), sharing);
    }

    /** The same, with each consumer's loads capped at this many rows a second. */
    public DirectSource loadRate(long rowsPerSecond) {
        return new DirectSource(home, capture.loadRate(rowsPerSecond), sharing);
    }

    /** The same, with at most this many rows in one chunk of a load. */
    public DirectSource chunkRows(int rows) {
        return new DirectSource(home, capture.chunkRows(rows), sharing);
    }

    /**
     * Forgets a consumer, which must not be running, and removes what the source keeps for it. One of the same name then
     * starts as a new one. Returns false if it never ran. With no directory, use {@link Publisher.Builder#drop}, which also erases its checkpoint.
     */
    public boolean drop(String name) {
        return new InstanceFiles(name, origin(), null).drop();
    }

    /** Where a consumer keeps its configuration, schemas and run log. */
    public Path instanceDirectory(String name) {
        return origin().directory(name);
    }

    Path directory() {
        return home;
    }

    DirectOrigin origin() {
        return new DirectOrigin(home.resolve("direct"), capture, sharing);
    }
}
