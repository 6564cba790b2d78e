package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.TableRefusedException;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds which transaction, and which change of it, a delivery has failed of. */
record FaultSearch(InstanceSettings settings, BadChanges badChanges, InstanceProgress progress, Delivery delivery) {
    /** How often the search bears with a sink that asks to be opened again. */
    private static final int RETRIES = 5;

    /** Returns if the instance can go on without the change at fault, and else throws what it stops with. */
    void recover(RuntimeException failure) throws IOException {
        if (!(settings.deadLetters().isPresent()
                && blamed(failure) instanceof ChangeRefusedException refused
                && badChanges.deadLetterNextTime(refused))) {
            RuntimeException first = blamed(narrowed(failure));
            throw first instanceof ChangeRefusedException refused ? badChanges.stopAt(refused) : explained(first);
        }
    }

    /**
     * The abort took sound transactions with it, and a sink that batches cannot know which one it refused. So this delivers
     * ever shorter stretches, until all before the faulty transaction are committed, and returns that one's failure.
     */
    private RuntimeException narrowed(RuntimeException first) {
        DeliveryLoop loop = delivery.failedLoop();
        if (loop == null
                || loop.firstUncommitted() == 0
                || settings.isCallback()
                || !settings.sink().canAbort()) {
            return first;
        }
        RuntimeException failure = first;
        long sound = loop.firstUncommitted() - 1;
        long suspect = loop.lastSuspect();
        // Most sinks refuse a change as they get it, so the first guess is the last transaction.
        long guess = suspect - 1;
        Backoff backoff = new Backoff();
        for (int retries = 0; guess > sound && retries < RETRIES && !progress.isStopping(); ) {
            try {
                delivery.deliver(guess);
                sound = guess;
            } catch (RetryableException | ReplayException again) {
                retries++;
                progress.pause(backoff.next());
                continue;
            } catch (IOException | RuntimeException earlier) {
                DeliveryLoop failed = delivery.failedLoop();
                if (failed == null || !(earlier instanceof RuntimeException refusal)) {
                    failure.addSuppressed(earlier);
                    break;
                }
                failure = refusal;
                suspect = Math.min(guess, failed.lastSuspect());
            }
            guess = (sound + suspect) / 2;
        }
        return failure;
    }

    /**
     * A sink that has a commit may hold changes back, and fail on one of those when it is given a later one. So the change on
     * which it threw is at fault only if it also fails alone.
     */
    private RuntimeException blamed(RuntimeException failure) throws IOException {
        ChangeSink sink = settings.sink();
        if (!(failure instanceof Refusal refusal)
                || Refusal.stageOf(refusal) != Refusal.Stage.SINK
                || settings.isCallback()) {
            return failure;
        } else if (sink.canAbort() && !progress.isStopping()) {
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
