package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.NameInUseException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** An instance that lives in a directory, whose lock decides who runs it. */
public final class FolderTenure implements Tenure {
    private final InstanceSettings settings;
    private @Nullable ConsumerHold hold;
    private boolean won;
    private boolean hadFailed;

    /** With no hold, it waits for the process that has one. */
    public FolderTenure(InstanceSettings settings, @Nullable ConsumerHold hold) {
        this.settings = settings;
        this.hold = hold;
    }

    @Override
    public Turn take() {
        if (won) {
            return Turn.KEPT;
        }
        try {
            hold = hold == null ? settings.origin().hold(settings.name()) : hold;
        } catch (NameInUseException running) {
            return Turn.WAIT;
        }
        won = true;
        hadFailed = StageReport.read(settings.folder().path())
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
        // The status file says so.
    }

    @Override
    public void cancel() {
        // It never blocks.
    }

    @Override
    public void close() {
        if (hold != null) {
            hold.close();
        }
    }
}
