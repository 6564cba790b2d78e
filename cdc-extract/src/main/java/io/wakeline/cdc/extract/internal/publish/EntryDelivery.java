package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.RowMismatchException;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.internal.FullDisk;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes one entry at a time from the reader, through the maps and transforms, to the sink, and says where one has failed. */
final class EntryDelivery {
    private final InstanceSettings settings;
    private final ChangeSink sink;
    private final SinkContext context;
    private final FeedReader feed;
    private final BadChanges badChanges;
    private final InstanceProgress progress;
    private final Consumer<LogEntry> beforeWrite;
    private final boolean callback;

    EntryDelivery(
            InstanceSettings settings,
            SinkContext context,
            FeedReader feed,
            BadChanges badChanges,
            InstanceProgress progress,
            Consumer<LogEntry> beforeWrite) {
        this.settings = settings;
        this.sink = settings.sink();
        this.context = context;
        this.feed = feed;
        this.badChanges = badChanges;
        this.progress = progress;
        this.beforeWrite = beforeWrite;
        this.callback = settings.isCallback();
    }

    /** Passes the entry that is ready, and returns what the instance saw of it. */
    @Nullable
    LogEntry deliverNext() {
        LogEntry logged = requireNonNull(feed.source().peek());
        if (logged instanceof Change change && badChanges.passesOver(Refusal.Stage.MAP, change)) {
            feed.skip();
            return null;
        }
        LogEntry entry = mapped(logged);
        if (entry instanceof TableNotice notice) {
            beforeWrite.accept(notice);
            badChanges.notice(notice);
            try {
                sink.notice(notice);
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw placed(failure, "on the " + notice);
            }
        } else if (entry instanceof Change change && !badChanges.passesOver(Refusal.Stage.TRANSFORM, change)) {
            Change reshaped = reshaped(change);
            if (reshaped != null && !badChanges.passesOver(Refusal.Stage.SINK, reshaped)) {
                write(reshaped);
            }
        }
        feed.advance();
        badChanges.tidy();
        return entry;
    }

    /** A sink that speaks our language has said itself where it failed. A callback has not, even if it was a cell that threw. */
    WakelineException placed(Throwable failure, String where) {
        return failure instanceof WakelineException known && (failure instanceof RetryableException || !callback)
                ? known
                : new WakelineException(said(failure, where), failure);
    }

    private @Nullable LogEntry mapped(LogEntry logged) {
        try {
            return feed.peek();
        } catch (ChangeRefusedException unfit) {
            throw logged instanceof Change change
                    ? new Refusal(Refusal.Stage.MAP, change, String.valueOf(unfit.getMessage()), null)
                    : unfit;
        } catch (ConfigurationException unfit) {
            throw new ConfigurationException(unfit.getMessage()
                    + ". To pass over that table's changes until it is loaded again, run: "
                    + Remedies.reloadFor(settings.name(), List.of(logged.table())));
        }
    }

    private @Nullable Change reshaped(Change change) {
        try {
            return settings.reshape(change);
        } catch (RetryableException lost) {
            throw lost;
        } catch (RuntimeException | AssertionError failure) {
            if (badChanges.deadLetter(change, failure)) {
                return null;
            }
            throw new Refusal(
                    Refusal.Stage.TRANSFORM,
                    change,
                    "A filter or transform of instance " + settings.name() + " failed on the " + change + ": "
                            + Failures.describe(failure),
                    failure);
        }
    }

    private void write(Change change) {
        beforeWrite.accept(change);
        try {
            try {
                sink.write(change);
            } catch (RetryableException lost) {
                if (!callback || change.operation() != Operation.LOAD) {
                    throw lost;
                }
                new CallbackRetry(settings, context, progress).retry(change, lost);
            }
            progress.counts().add(change.table(), change.operation());
        } catch (IOException | RuntimeException | AssertionError failure) {
            if (!isAboutTheChange(failure)) {
                throw placed(failure, "on the " + change);
            } else if (!callback || !badChanges.deadLetter(change, failure)) {
                throw new Refusal(Refusal.Stage.SINK, change, said(failure, "on the " + change), failure);
            }
        }
    }

    /** A sink with a commit may fail of its disk, its target or an earlier change, whichever change it was just given. {@link FaultSearch} makes sure of the rest. */
    private boolean isAboutTheChange(Throwable failure) {
        return callback
                ? !(failure instanceof RetryableException || FullDisk.caused(failure))
                : failure instanceof RowMismatchException
                        || !(failure instanceof WakelineException
                                || failure instanceof IOException
                                || failure instanceof UncheckedIOException);
    }

    private String said(Throwable failure, String where) {
        return "The sink of instance " + settings.name() + " failed " + where + ": "
                + (callback ? Failures.describe(failure) : Failures.describeOfSink(failure));
    }
}
