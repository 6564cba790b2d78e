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
 * One process's right to run an instance, and the place where the instance's checkpoint and state last. The publisher's
 * thread makes all calls, but for {@link #cancel}.
 */
public interface Tenure extends AutoCloseable {
    /** What an attempt to take it gives. */
    enum Turn {
        /** Another process has it. */
        WAIT,
        /** It has just been won, so the instance may have run elsewhere since this process last had it. */
        WON,
        KEPT
    }

    /** The one place that tells an instance with a directory from one with a name. It takes nothing yet. */
    static Tenure of(Origin origin, String name) {
        return origin instanceof NamedOrigin named ? new SharedTenure(name, named) : new FolderTenure(name, origin);
    }

    /** Throws if another process has the instance's directory. With a name, that is no reason to refuse a start. */
    void claim();

    /** Changes the instance's state. With a name, that takes the instance from whoever runs it for a moment, and needs its sink. */
    <T> T edit(@Nullable ChangeSink sink, Supplier<T> change) throws IOException;

    /** Forgets an instance that is not running, with what its source keeps for it. Returns false if it never ran. */
    boolean drop(@Nullable ChangeSink sink) throws IOException;

    /** Does not wait. */
    Turn take();

    /** Whether it is still this process's. It is asked before each entry, and mostly answers from memory. */
    boolean isHeld();

    /** Checks the lease with the server, bypassing the cache. */
    boolean confirm();

    /** Whether it was won from every process that shares the instance, on whatever machine. */
    boolean isShared();

    /** Whether the folder may be written, as by the status. */
    boolean ownsFolder();

    /** Whether the instance's last run ended in a failure. It may be asked once after each {@link #resume}. */
    boolean takeFailure();

    /** Says where to go on, given what the sink has just returned. The instance's state can then be used. */
    Checkpoint resume(SinkContext context, Optional<Checkpoint> ofSink, ChangeSink sink) throws IOException;

    /** What the sink is to store for a checkpoint. */
    Checkpoint forSink(Checkpoint checkpoint);

    /** Comes after the sink's commit, if there was one. */
    void store(Checkpoint checkpoint);

    /** As {@link ConsumerHold#reading}. */
    void reading(OptionalLong transaction);

    /** Makes a failure, and the state that tells of it, last for the next run. The sink is closed. */
    void failed(ChangeSink sink) throws IOException;

    /** Breaks a call that blocks. */
    void cancel();

    @Override
    void close();
}
