package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.NameInUseException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Ownership of an instance that has a directory, decided by a file lock. */
final class FolderOwnership implements Ownership {
    private final String name;
    private final Origin origin;
    private @Nullable ConsumerHold hold;
    private boolean won;
    private boolean hadFailed;

    FolderOwnership(String name, Origin origin) {
        this.name = name;
        this.origin = origin;
    }

    @Override
    public void claim() {
        hold = hold == null ? origin.hold(name) : hold;
    }

    @Override
    public <T> T edit(@Nullable ChangeSink sink, Supplier<T> change) {
        return change.get();
    }

    @Override
    public boolean drop(@Nullable ChangeSink sink) {
        return origin.drop(name);
    }

    @Override
    public Turn take() {
        if (won) {
            return Turn.KEPT;
        }
        try {
            claim();
        } catch (NameInUseException running) {
            return Turn.WAIT;
        }
        won = true;
        hadFailed = StageReport.read(origin.folder(name).path())
                .filter(last -> last.state().equals(PublisherStatus.State.FAILED.name()))
                .isPresent();
        return Turn.WON;
    }

    @Override
    public boolean isHeld() {
        return true;
    }

    @Override
    public boolean confirm() {
        return true;
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public boolean ownsFolder() {
        return won;
    }

    @Override
    public boolean takeFailure() {
        boolean failed = hadFailed;
        hadFailed = false;
        return failed;
    }

    @Override
    public Checkpoint resume(SinkContext context, Optional<Checkpoint> ofSink, ChangeSink sink) {
        return ofSink.or(requireNonNull(hold)::checkpoint).orElse(Checkpoint.START);
    }

    @Override
    public Checkpoint forSink(Checkpoint checkpoint) {
        return checkpoint;
    }

    @Override
    public void store(Checkpoint checkpoint) {
        requireNonNull(hold).store(checkpoint);
    }

    @Override
    public void reading(OptionalLong transaction) {
        requireNonNull(hold).reading(transaction);
    }

    @Override
    public void failed(ChangeSink sink) {
        // The status file already records the failure.
    }

    @Override
    public void cancel() {
        // No call ever blocks.
    }

    @Override
    public void close() {
        if (hold != null) {
            hold.close();
        }
    }
}
