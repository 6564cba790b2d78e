package io.wakeline.cdc.extract;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.internal.publish.InstanceFiles;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.extract.internal.read.NamedOrigin;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.logger.spi.DirectCapture;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A source that a {@link Publisher} or a named, continuous {@link Extraction} reads with no log in between. Each consumer
 * has a stream of its own at the source, which is acknowledged only up to what that consumer has committed. So the source
 * retains the backlog of a slow one, and there is no replay.
 */
public final class DirectSource {
    private final DirectOrigin origin;

    private DirectSource(DirectOrigin origin) {
        this.origin = origin;
    }

    /** The directory keeps only each consumer's identity, checkpoint and schemas. */
    public static DirectSource of(Path directory, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                DurableFiles.problem(directory).stream().toList());
        return new DirectSource(new DirectOrigin(directory, DirectCapture.of(source, registrations)));
    }

    /**
     * One with no directory, which any number of processes may share. The name and an instance's own fix its slot and the key
     * of its checkpoint, and that checkpoint holds all of its state. One process at a time runs each instance, and the others
     * stand by.
     */
    public static DirectSource named(String name, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                Names.problem("a pipeline", name).stream().toList());
        return new DirectSource(new NamedOrigin(name, DirectCapture.of(source, registrations)));
    }

    /** Registers all columns of these tables or patterns. */
    public static DirectSource named(String name, ChangeSource source, String... tables) {
        return named(
                name, source, Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /**
     * One that gives every change to every process, from that process's start on, as a cache in its memory needs. Nothing is stored, and
     * nothing is left at the source for a process that has ended or was killed.
     *
     * <p>An instance gets a truncate of each table, which a handler sees as {@link RowEvent.Kind#CLEAR}, once it is listening. It gets another after
     * any gap, such as a lost connection, and in place of each reload. It gets the tables' rows as well only if it has {@link
     * Publisher.Builder#reloadAtStart}, or if its sink keeps a copy.
     *
     * <p>Each instance has a stream of its own, so put all of a process's handlers into one.
     *
     * @param name what the processes have in common. In PostgreSQL those of one name share a publication
     */
    public static DirectSource temporary(String name, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                Names.problem("a pipeline", name).stream().toList());
        return new DirectSource(NamedOrigin.temporary(name, source, registrations));
    }

    /** Registers all columns of these tables or patterns. */
    public static DirectSource temporary(String name, ChangeSource source, String... tables) {
        return temporary(
                name, source, Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /** The same named source, with a place for the checkpoints of callbacks, handlers and other sinks that store none. */
    public DirectSource checkpoints(CheckpointStore store) {
        return new DirectSource(named("checkpoints").with(store));
    }

    /** Asks the source who runs an instance of a named source, and how much it keeps for it. */
    public SourceLease.Status status(String instance) {
        return origin.capture().source().lease(named("status").logId(instance)).status();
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
        return new DirectSource(origin.with(origin.capture()
                .exclude(Stream.of(tables).map(TablePattern::parse).toList())));
    }

    /** The same, with each consumer's loads capped at this many rows a second. */
    public DirectSource loadRate(long rowsPerSecond) {
        return new DirectSource(origin.with(origin.capture().loadRate(rowsPerSecond)));
    }

    /** The same, with at most this many rows in one chunk of a load. */
    public DirectSource chunkRows(int rows) {
        return new DirectSource(origin.with(origin.capture().chunkRows(rows)));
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
        return origin.folder(name).path();
    }

    Path directory() {
        return origin.home();
    }

    DirectOrigin origin() {
        return origin;
    }

    private NamedOrigin named(String kept) {
        if (origin.isTemporary()) {
            throw new ConfigurationException("A temporary source keeps no " + kept);
        } else if (origin instanceof NamedOrigin named) {
            return named;
        }
        throw new ConfigurationException("A source that has a directory keeps its " + kept + " there");
    }
}
