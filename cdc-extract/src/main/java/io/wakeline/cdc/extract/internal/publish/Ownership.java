package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.extract.internal.read.NamedOrigin;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A process's exclusive right to run an instance, and the durable storage of that instance's checkpoint and state. The
 * publisher's thread calls every method except {@link #cancel}.
 */
public interface Ownership extends AutoCloseable {
    /** The result of an attempt to acquire ownership. */
    enum Turn {
        /** Another process owns the instance. */
        WAIT,
        /** Newly acquired, so the instance may have run elsewhere since this process last owned it. */
        WON,
        KEPT
    }

    /**
     * The only code that distinguishes an instance with a directory from one of a named source. Does not acquire
     * ownership yet.
     */
    static Ownership of(Origin origin, String name) {
        return origin instanceof NamedOrigin named
                ? new SharedOwnership(name, named)
                : new FolderOwnership(name, origin);
    }

    /**
     * Throws if another process has locked the instance's directory. With a named source it does nothing, and the
     * instance stands by.
     */
    void claim();

    /**
     * Changes the instance's state. With a named source, this briefly takes the instance over from the process that
     * runs it, and needs the sink.
     */
    <T> T edit(@Nullable ChangeSink sink, Supplier<T> change) throws IOException;

    /** Deletes a stopped instance, and whatever its source retains for it. Returns false if it never ran. */
    boolean drop(@Nullable ChangeSink sink) throws IOException;

    /** Tries to acquire ownership, without waiting. */
    Turn take();

    /** Whether this process still owns the instance. Called before each entry, so it usually answers from memory. */
    boolean isHeld();

    /** Checks the lease with the server, bypassing the cache. */
    boolean confirm();

    /** Whether a lease decides ownership among processes on any machine, rather than a file lock. */
    boolean isShared();

    /** Whether this process may write to the instance's folder, such as its status file. */
    boolean ownsFolder();

    /** Whether the instance's last run ended in a failure. May be called once after each {@link #resume}. */
    boolean takeFailure();

    /**
     * Returns the checkpoint to resume from, given the one that the sink has just returned. The instance's state is
     * usable afterwards.
     */
    Checkpoint resume(SinkContext context, Optional<Checkpoint> ofSink, ChangeSink sink) throws IOException;

    /** Returns the checkpoint in the form that the sink must store. */
    Checkpoint forSink(Checkpoint checkpoint);

    /** Stores the checkpoint. Called after the sink's commit, if there was one. */
    void store(Checkpoint checkpoint);

    /** As {@link ConsumerHold#reading}. */
    void reading(OptionalLong transaction);

    /** Persists a failure, and the state that describes it, for the next run. The sink must already be closed. */
    void failed(ChangeSink sink) throws IOException;

    /** Aborts a blocked call. */
    void cancel();

    @Override
    void close();
}
