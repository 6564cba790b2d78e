package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the change that made a sink fail, by redelivering what was not committed. A refused batch is redelivered one
 * change at a time. A binary search commits ever shorter ranges of transactions, until the faulty transaction is next.
 */
final class FaultSearch {
    /** The limit on transient failures and replays during one search. */
    private static final int RETRIES = 5;

    /** Runs deliveries, opening the sink anew for each. */
    interface Deliveries {
        /** Returns once the publisher is closed or the last transaction, if one is given, is committed. */
        void deliver(OptionalLong last) throws IOException;

        /** After a failed delivery, returns what the sink had received but not committed. */
        Optional<DeliveryLoop.Uncommitted> uncommittedAt(Exception failure);
    }

    private final InstanceSettings settings;
    private final BadChanges badChanges;
    private final Suspects suspects;
    private final InstanceProgress progress;
    private final Deliveries deliveries;

    FaultSearch(
            InstanceSettings settings,
            BadChanges badChanges,
            Suspects suspects,
            InstanceProgress progress,
            Deliveries deliveries) {
        this.settings = settings;
        this.badChanges = badChanges;
        this.suspects = suspects;
        this.progress = progress;
        this.deliveries = deliveries;
    }

    /** Returns if the instance can resume delivering. Otherwise throws the failure that stops it. */
    void recover(RuntimeException failure) throws IOException {
        if (!suspect(failure) && !deadLetter(failure)) {
            RuntimeException first = blamed(narrowed(failure));
            throw first instanceof ChangeRefusedException refused ? badChanges.stopAt(refused) : explained(first);
        }
    }

    /** If the failure is a refused batch, marks that batch for delivery one change at a time, and returns true. */
    private boolean suspect(Exception failure) {
        DeliveryLoop.Uncommitted given = deliveries.uncommittedAt(failure).orElse(null);
        if (failure instanceof BatchRefusedException refused && given != null && !suspects.includeAll()) {
            suspects.add(refused, given);
            return true;
        }
        return false;
    }

    private boolean deadLetter(RuntimeException failure) throws IOException {
        if (settings.deadLetters().isPresent()
                && blamed(failure) instanceof ChangeRefusedException refused
                && badChanges.deadLetterNextTime(refused)) {
            suspects.found(refused.entry().position());
            return true;
        }
        return false;
    }

    /**
     * The abort also rolled back good transactions. Commits all those before the faulty transaction, and returns its
     * failure.
     */
    private RuntimeException narrowed(RuntimeException first) {
        DeliveryLoop.Uncommitted given = deliveries.uncommittedAt(first).orElse(null);
        if (given == null
                || settings.sink() instanceof ChangeSink.Irrevocable
                || settings.origin().isTemporary()) {
            return first;
        }
        RuntimeException failure = first;
        long sound = given.firstTransaction() - 1;
        long suspect = given.lastTransaction();
        // Most sinks refuse a change as they get it, so the first guess is the last transaction.
        long guess = suspect - 1;
        Backoff backoff = new Backoff();
        for (int retries = 0; guess > sound && retries < RETRIES && !progress.isStopping(); ) {
            try {
                deliveries.deliver(OptionalLong.of(guess));
                sound = guess;
            } catch (RetryableException | ReplayException again) {
                retries++;
                progress.pause(backoff.next());
                continue;
            } catch (IOException | RuntimeException earlier) {
                if (suspect(earlier)) {
                    continue;
                } else if (deliveries.uncommittedAt(earlier).isEmpty()
                        || !(earlier instanceof RuntimeException refusal)) {
                    failure.addSuppressed(earlier);
                    break;
                } else {
                    failure = refusal;
                    suspect = Math.min(
                            guess,
                            deliveries.uncommittedAt(earlier).orElseThrow().lastTransaction());
                }
            }
            guess = (sound + suspect) / 2;
        }
        return failure;
    }

    /**
     * A sink may buffer changes, and fail on one of them while writing a later one. So a change is blamed only if it
     * also fails alone.
     */
    private RuntimeException blamed(RuntimeException failure) throws IOException {
        ChangeSink sink = settings.sink();
        if (!(failure instanceof Refusal refusal) || Refusal.stageOf(refusal) != Refusal.Stage.SINK) {
            return failure;
        } else if (!(sink instanceof ChangeSink.Irrevocable) && !progress.isStopping()) {
            try (Closeable closing = sink::close) {
                sink.open(badChanges.context());
                try (Closeable aborting = sink::abort) {
                    sink.write((Change) refusal.entry());
                } catch (RuntimeException | AssertionError again) {
                    if (again.getClass().isInstance(refusal.getCause())) {
                        return failure;
                    }
                }
            }
        }
        return new WakelineException(String.valueOf(failure.getMessage()), failure.getCause());
    }

    private RuntimeException explained(RuntimeException failure) {
        String advice = failure instanceof GapException ? settings.origin().afterGap(settings.name()) : "";
        if (!advice.isEmpty()) {
            GapException advised = new GapException(failure.getMessage() + advice);
            advised.addSuppressed(failure);
            return advised;
        }
        if (failure instanceof TableRefusedException) {
            try {
                List<String> all =
                        new InstanceCheck(settings, settings.origin().preview(settings.name())).refusedBySink();
                return new TableRefusedException(
                        Stream.concat(Stream.of(String.valueOf(failure.getMessage())), all.stream())
                                .flatMap(String::lines)
                                .distinct()
                                .collect(Collectors.joining("\n")));
            } catch (WakelineException also) {
                failure.addSuppressed(also);
            }
        }
        return failure;
    }
}
