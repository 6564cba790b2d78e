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
 * A source that a {@link Publisher} or a named, continuous {@link Extraction} reads directly, with no log in between
 * (direct mode).
 *
 * <p>Each consumer has its own stream at the source, which is acknowledged only as far as that consumer has committed.
 * The source therefore retains a slow consumer's backlog, and committed changes cannot be replayed.
 */
public final class DirectSource {
    private final DirectOrigin origin;

    private DirectSource(DirectOrigin origin) {
        this.origin = origin;
    }

    /** Creates a direct source whose directory stores only each consumer's identity, checkpoint and schemas. */
    public static DirectSource of(Path directory, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                DurableFiles.problem(directory).stream().toList());
        return new DirectSource(new DirectOrigin(directory, DirectCapture.of(source, registrations)));
    }

    /**
     * Creates a direct source with no directory, which any number of processes may share. This name and the instance's
     * name together determine an instance's slot and checkpoint key. The checkpoint holds all of the instance's state.
     * One process at a time runs each instance, while the others stand by.
     */
    public static DirectSource named(String name, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                Names.problem("a pipeline", name).stream().toList());
        return new DirectSource(new NamedOrigin(name, DirectCapture.of(source, registrations)));
    }

    /** Like {@link #named(String, ChangeSource, List)}, and registers all columns of these tables or patterns. */
    public static DirectSource named(String name, ChangeSource source, String... tables) {
        return named(
                name, source, Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /**
     * Creates a direct source that delivers every change to every process, from the time that process starts. Use it
     * for in-memory caches. Nothing is stored, and a process that exits or is killed leaves nothing behind at the
     * source.
     *
     * <p>Once an instance is listening, it receives a truncate of each table, which a handler sees as
     * {@link RowEvent.Kind#CLEAR}. It receives another truncate after any gap, such as a lost connection, and in place
     * of each reload. It also receives the tables' existing rows only if {@link Publisher.Builder#reloadAtStart} is
     * set, or if its sink keeps a copy.
     *
     * <p>Each instance has its own stream, so put all of a process's handlers into one instance.
     *
     * @param name the name that the processes share. In PostgreSQL, processes with the same name share a publication
     */
    public static DirectSource temporary(String name, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                Names.problem("a pipeline", name).stream().toList());
        return new DirectSource(NamedOrigin.temporary(name, source, registrations));
    }

    /** Like {@link #temporary(String, ChangeSource, List)}, and registers all columns of these tables or patterns. */
    public static DirectSource temporary(String name, ChangeSource source, String... tables) {
        return temporary(
                name, source, Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /**
     * Returns a copy of this named source that uses a store for the checkpoints of callbacks, handlers and other sinks
     * that do not store their own. Throws if this source has a directory or is temporary.
     */
    public DirectSource checkpoints(CheckpointStore store) {
        return new DirectSource(named("checkpoints").with(store));
    }

    /**
     * Asks the database which process runs an instance of this named source, and how much the database retains for that
     * instance. Throws if this source has a directory or is temporary.
     */
    public SourceLease.Status status(String instance) {
        return origin.capture().source().lease(named("status").logId(instance)).status();
    }

    /** Like {@link #of(Path, ChangeSource, List)}, and registers all columns of these tables or patterns. */
    public static DirectSource of(Path directory, ChangeSource source, String... tables) {
        return of(
                directory,
                source,
                Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /** Returns a copy of this source that does not capture these tables or patterns. */
    public DirectSource exclude(String... tables) {
        return new DirectSource(origin.with(origin.capture()
                .exclude(Stream.of(tables).map(TablePattern::parse).toList())));
    }

    /** Returns a copy of this source that limits each consumer's loads to this many rows per second. */
    public DirectSource loadRate(long rowsPerSecond) {
        return new DirectSource(origin.with(origin.capture().loadRate(rowsPerSecond)));
    }

    /** Returns a copy of this source whose loads read at most this many rows per chunk. */
    public DirectSource chunkRows(int rows) {
        return new DirectSource(origin.with(origin.capture().chunkRows(rows)));
    }

    /**
     * Deletes a consumer, which must not be running, and removes what the source retains for it. A later consumer with
     * the same name starts as a new consumer. If this source has no directory, use {@link Publisher.Builder#drop}
     * instead, which also erases the checkpoint.
     *
     * @return false if the consumer never ran
     */
    public boolean drop(String name) {
        return new InstanceFiles(name, origin(), null).drop();
    }

    /** Returns the folder that holds a consumer's configuration, schemas and run log. */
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
