package io.wakeline.cdc.extract.internal.handle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.RowMismatchException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.HandlerTransaction;
import io.wakeline.cdc.extract.internal.publish.Failures;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls handlers until they have taken their changes, and keeps the first failure in the log's order. From then on only
 * changes before that one are handled. Any thread may call it.
 */
final class Attempts {
    private static final Logger LOG = LoggerFactory.getLogger(Attempts.class);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    private final HandlerSettings settings;
    private final SinkContext context;
    private volatile @Nullable WakelineException failure;

    Attempts(HandlerSettings settings, SinkContext context) {
        this.settings = settings;
        this.context = context;
    }

    /** Never throws. A failure in a transaction cannot be taken back alone, so the publisher has to look for the bad change. */
    void run(Call call) {
        HandlerTransaction transaction = settings.transaction();
        if (transaction == null) {
            keepFailureOf(call, () -> handle(call, HandlerTransaction.Work::failure));
        } else if (!hasFailed()) {
            keepFailureOf(
                    call,
                    () -> transaction
                            .run(() -> call.function().handle(call.changes()))
                            .map(BatchRefusedException::new)
                            .ifPresent(this::fail));
        }
    }

    /** The same in a transaction, where a failure is taken back and retried. */
    void runAlone(Call call) {
        keepFailureOf(call, () -> handle(call, requireNonNull(settings.transaction())::runAlone));
    }

    private void keepFailureOf(Call call, Runnable calls) {
        try {
            calls.run();
        } catch (WakelineException thrown) {
            fail(thrown);
        } catch (RuntimeException | Error thrown) {
            fail(new WakelineException(said(call.changes().get(0), thrown), thrown));
        }
    }

    boolean hasFailed() {
        return failure != null;
    }

    void throwIfFailed() {
        WakelineException first = failure;
        if (first != null) {
            throw first;
        }
    }

    /** Any failure but a refusal ends all work. */
    synchronized void fail(WakelineException thrown) {
        if (failure == null
                || (failure instanceof ChangeRefusedException earlier
                        && !(thrown instanceof ChangeRefusedException later
                                && later.entry()
                                                .position()
                                                .compareTo(earlier.entry().position())
                                        > 0))) {
            failure = thrown;
        }
    }

    private void handle(Call call, Function<HandlerTransaction.Work, Optional<Exception>> caller) {
        Duration pause = settings.firstPause();
        int retries = settings.retries();
        for (List<Change> changes = due(call.changes()); !changes.isEmpty(); changes = due(changes)) {
            List<Change> given = changes;
            Exception thrown = caller.apply(() -> call.function().handle(given)).orElse(null);
            boolean outOfReach = thrown instanceof RetryableException;
            if (thrown == null) {
                return;
            }
            List<Call> halves = outOfReach ? List.of() : call.with(changes).halves();
            if (!halves.isEmpty()) {
                halves.forEach(half -> handle(half, caller));
                return;
            }
            Change change = changes.get(0);
            ChangeRefusedException refusal = new ChangeRefusedException(change, said(change, thrown), thrown);
            if (!outOfReach && (thrown instanceof RowMismatchException || retries-- == 0)) {
                if (!changes.stream().allMatch(each -> context.failures().deadLetter(each, thrown))) {
                    throw refusal;
                }
                return;
            }
            pause = outOfReach ? Comparators.max(pause, Duration.ofMillis(10)) : pause;
            LOG.warn("{}. Trying again in {} ms", refusal.getMessage(), pause.toMillis());
            context.failures().pause(pause, refusal);
            pause = Comparators.min(pause.multipliedBy(2), Comparators.max(LONGEST_PAUSE, settings.firstPause()));
        }
    }

    private List<Change> due(List<Change> changes) {
        Throwable first = failure;
        return first == null
                ? changes
                : changes.stream()
                        .filter(change -> first instanceof ChangeRefusedException refused
                                && change.position().compareTo(refused.entry().position()) < 0)
                        .toList();
    }

    private String said(Change change, Throwable thrown) {
        return "The handler of instance " + context.instance() + " failed on the " + change + ": "
                + Failures.describe(thrown);
    }
}
