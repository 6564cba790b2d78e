package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.FullDisk;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Runs a {@link ChangeSink.Callback}. Any failure belongs to the current change, which is retried or dead-lettered
 * immediately.
 */
public final class CallbackSink implements ChangeSink.Irrevocable, CommitTiming {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(10);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    private final ChangeSink callback;
    private @Nullable SinkContext context;

    public CallbackSink(Callback callback) {
        this.callback = callback;
    }

    @Override
    public Optional<Checkpoint> open(SinkContext opened) throws IOException {
        context = opened;
        callback.open(opened);
        return Optional.empty();
    }

    /**
     * Retries in place. Rolling back to the last commit would repeat a whole chunk, which a callback that fails
     * occasionally might never finish.
     */
    @Override
    public void write(Change change) throws IOException {
        SinkContext instance = requireNonNull(context);
        for (Duration pause = Duration.ZERO; ; ) {
            try {
                if (!pause.isZero()) {
                    reopen(instance);
                }
                callback.write(change);
                return;
            } catch (RetryableException lost) {
                pause = pause.isZero() ? FIRST_PAUSE : Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
                LoggerFactory.getLogger(CallbackSink.class)
                        .warn(
                                "Instance {}: {} Trying again in {} ms",
                                instance.instance(),
                                lost.getMessage(),
                                pause.toMillis());
                instance.failures().pause(pause, lost);
            } catch (ReopenException failure) {
                throw failure;
            } catch (IOException | RuntimeException | AssertionError failure) {
                if (FullDisk.caused(failure)) {
                    throw failure;
                } else if (instance.failures().deadLetter(change, failure)) {
                    return;
                }
                throw refusal(change, failure);
            }
        }
    }

    @Override
    public void notice(TableNotice notice) {
        try {
            callback.notice(notice);
        } catch (RetryableException lost) {
            throw lost;
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw refusal(notice, failure);
        }
    }

    @Override
    public void close() throws IOException {
        callback.close();
    }

    @Override
    public List<String> check() {
        return callback.check();
    }

    @Override
    public List<String> check(SinkContext checked, List<PlannedTable> tables) {
        return callback.check(checked, tables);
    }

    @Override
    public void cancel() {
        callback.cancel();
    }

    @Override
    public boolean keepsState() {
        return callback.keepsState();
    }

    @Override
    public boolean replaces(TableNotice partition) throws IOException {
        return callback.replaces(partition);
    }

    @Override
    public boolean handlesCascades() {
        return callback.handlesCascades();
    }

    @Override
    public Duration flushLatency() {
        return CommitTiming.of(callback).flushLatency();
    }

    private void reopen(SinkContext instance) {
        try {
            callback.close();
            callback.open(instance);
        } catch (RetryableException lost) {
            throw lost;
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw new ReopenException(instance.instance(), failure);
        }
    }

    /** A failure to reopen the callback, which must not be blamed on a change. */
    private static final class ReopenException extends WakelineException {
        ReopenException(String instance, Throwable cause) {
            super(
                    "The sink of instance " + instance + " could not be opened again: "
                            + Failures.describeOfSink(cause),
                    cause);
        }
    }

    private ChangeRefusedException refusal(LogEntry entry, Throwable failure) {
        return new ChangeRefusedException(
                entry,
                "The sink of instance " + requireNonNull(context).instance() + " failed on the " + entry + ": "
                        + Failures.describe(failure),
                failure);
    }
}
