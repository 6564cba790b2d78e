package io.wakeline.cdc.extract.internal.publish;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Moves one entry at a time from the reader, through the maps and transforms, to the sink, and adds context to
 * failures.
 */
final class EntryDelivery {
    private final InstanceSettings settings;
    private final ChangeSink sink;
    private final FeedReader feed;
    private final BadChanges badChanges;
    private final InstanceProgress progress;
    private final Consumer<LogEntry> beforeWrite;
    private final Suspects suspects;
    private final Needs.Kind kind;

    EntryDelivery(
            InstanceSettings settings,
            FeedReader feed,
            BadChanges badChanges,
            Suspects suspects,
            InstanceProgress progress,
            Consumer<LogEntry> beforeWrite) {
        this.settings = settings;
        this.sink = settings.sink();
        this.feed = feed;
        this.badChanges = badChanges;
        this.progress = progress;
        this.beforeWrite = beforeWrite;
        this.suspects = suspects;
        this.kind = settings.kind();
    }

    /** Delivers the next entry. Returns it as mapped, or null if it was skipped before mapping or maps to nothing. */
    @Nullable
    LogEntry deliverNext() {
        LogEntry logged = requireNonNull(feed.source().peek());
        if (logged instanceof Change change && skips(Refusal.Stage.MAP, change)) {
            feed.skip();
            return null;
        }
        LogEntry entry = mapped(logged);
        if (entry instanceof TableNotice notice) {
            beforeWrite.accept(notice);
            badChanges.notice(notice);
            progress.warnOnce(sink.warnings(notice.schema()));
            try {
                sink.notice(notice);
            } catch (IOException | RuntimeException | AssertionError failure) {
                throw withContext(failure, "on the " + notice);
            }
        } else if (entry instanceof Change change && !skips(Refusal.Stage.TRANSFORM, change)) {
            Change reshaped = reshaped(change);
            if (reshaped != null && !skips(Refusal.Stage.SINK, reshaped)) {
                write(reshaped);
            }
        }
        feed.advance();
        badChanges.flushDeadLettersIfFull();
        return entry;
    }

    /** The last entry is null if the sink got none of this transaction. */
    void endTransaction(@Nullable LogEntry last) {
        try {
            sink.endTransaction();
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw withContext(
                    failure, last == null ? "at the end of a transaction" : "on the transaction that has the " + last);
        }
    }

    private boolean skips(Refusal.Stage stage, Change change) {
        boolean skipped = badChanges.skips(stage, change);
        if (skipped) {
            sink.markTransactionPartial();
        }
        return skipped;
    }

    /**
     * A sink's WakelineException already has context; wrap anything else. For a batch that cannot be split further,
     * reports the cause.
     */
    WakelineException withContext(Throwable failure, String where) {
        Throwable shown = failure instanceof BatchRefusedException && suspects.includeAll()
                ? requireNonNull(failure.getCause())
                : failure;
        return shown instanceof WakelineException known
                ? known
                : new WakelineException(failureMessage(shown, where), shown);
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
                    + ". To skip that table's changes until it is loaded again, run: "
                    + Remedies.reloadFor(settings.name(), List.of(logged.table())));
        }
    }

    private @Nullable Change reshaped(Change change) {
        try {
            return settings.hooks().apply(change, kind, settings.name());
        } catch (RetryableException | TableRefusedException notOfThisChange) {
            throw notOfThisChange;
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
            if (suspects.include(change) && sink instanceof ChangeSink.Batching batching) {
                batching.writeAlone(change);
            } else {
                sink.write(change);
            }
            progress.counts().add(change.table(), change.operation());
        } catch (IOException | RuntimeException | AssertionError failure) {
            throw Failures.mayBeAboutTheChange(failure)
                    ? new Refusal(Refusal.Stage.SINK, change, failureMessage(failure, "on the " + change), failure)
                    : withContext(failure, "on the " + change);
        }
    }

    private String failureMessage(Throwable failure, String where) {
        return "The sink of instance " + settings.name() + " failed " + where + ": " + Failures.describeOfSink(failure);
    }
}
