package io.wakeline.cdc.logger.internal.capture;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.load.Loader;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Drives one session with the source, until the logger stops or the session fails. */
final class SessionLoop implements AutoCloseable {
    private static final Duration SURVEY_INTERVAL = Duration.ofSeconds(5);
    private static final Duration HELD_UP_INTERVAL = Duration.ofMillis(250);

    /**
     * The stream gets this many times a survey's duration before the next survey. Surveys block the stream, and are
     * slow with thousands of tables.
     */
    private static final int STREAMING_PER_SURVEY = 4;

    private final SourceSession session;
    private final CapturedTables tables;
    private final Journal journal;
    private final Loader loader;
    private final Recorder recorder;
    private final Reconciler reconciler;
    private final Upkeep upkeep;
    private final CaptureProgress progress;

    private boolean reading;
    private boolean wasLoading;
    private Deadline earliestSurvey = Deadline.now();
    private Deadline nextSurvey = Deadline.now();
    private Deadline nextLoadStatus = Deadline.now();
    private long sentBarrier;
    private long passedBarrier;
    private byte @Nullable [] acknowledged;

    SessionLoop(
            SourceSession session,
            Journal journal,
            CapturedTables tables,
            Loader loader,
            Recorder recorder,
            Reconciler reconciler,
            Upkeep upkeep,
            CaptureProgress progress) {
        this.session = session;
        this.journal = journal;
        this.tables = tables;
        this.loader = loader;
        this.recorder = recorder;
        this.reconciler = reconciler;
        this.upkeep = upkeep;
        this.progress = progress;
    }

    /** Runs the session. Calls {@code onProgress} whenever the source has proved to be working. */
    void run(Runnable onProgress) {
        survey(() -> {
            Reconciler.Outcome first = journal.sourcePosition() == null
                    ? reconciler.firstStart(session, recorder)
                    : reconciler.reconcile(session, recorder);
            journal.flush();
            return first;
        });
        while (!progress.isStopping()) {
            if (!upkeep.makeRoom()) {
                loader.pause();
                journal.submit();
                session.keepAlive();
                progress.pause(Upkeep.INTERVAL);
            } else if (step()) {
                journal.submitIfIdle();
                progress.busy(journal.time());
            } else {
                journal.submit();
                session.heldBack().ifPresentOrElse(progress::busy, () -> progress.idle(session.lastContact()));
                onProgress.run();
            }
            acknowledge();
            if (!loader.holdsStream() && !recorder.inTransaction()) {
                betweenTransactions();
            }
        }
        recorder.rollback();
        journal.flush();
        acknowledge();
    }

    /** After a failure, whether it happened while reading the source's stream. */
    boolean isReading() {
        return reading;
    }

    /** The session has to be closed first. */
    @Override
    public void close() {
        loader.close();
    }

    private boolean step() {
        if (!recorder.inTransaction() && !loader.holdsStream()) {
            loader.advance();
            journal.submitIfIdle();
        }
        reading = true;
        boolean more = loader.holdsStream();
        if (more) {
            loader.stepWhole(recorder);
        } else {
            more = session.poll(recorder);
        }
        reading = false;
        return more;
    }

    private void betweenTransactions() {
        long wanted = progress.requestedBarrier();
        boolean sendsBarrier = wanted > sentBarrier && !loader.isOutstanding();
        // A barrier has to come after the loads that were asked for before it.
        upkeep.serveRequests(sendsBarrier ? Upkeep.Urgency.NOW : Upkeep.Urgency.IN_TURN);
        boolean loadsEnded = wasLoading && !loader.isOutstanding();
        if (nextLoadStatus.passed()) {
            nextLoadStatus = Deadline.after(HELD_UP_INTERVAL);
            progress.loading(loader.status());
            nextSurvey = loader.isBlocked() ? nextSurvey.orEarlier(earliestSurvey) : nextSurvey;
        }
        if (sendsBarrier || loadsEnded || nextSurvey.passed() || (tables.needsReview() && earliestSurvey.passed())) {
            survey(() -> reconciler.reconcile(session, recorder));
            if (sendsBarrier && !loader.isOutstanding()) {
                sentBarrier = wanted;
                session.barrier(wanted);
            }
        }
        long reached = recorder.barrier();
        if (reached > passedBarrier && !loader.isOutstanding() && !tables.needsReview()) {
            passedBarrier = reached;
            journal.whenDurable(() -> progress.confirmBarrier(reached));
            journal.submit();
        }
    }

    private void survey(Supplier<Reconciler.Outcome> survey) {
        Stopwatch watch = Stopwatch.createStarted();
        Reconciler.Outcome outcome = survey.get();
        Duration pause = watch.elapsed().multipliedBy(STREAMING_PER_SURVEY);
        earliestSurvey = Deadline.after(pause);
        nextSurvey = Deadline.after(Comparators.max(SURVEY_INTERVAL, pause.multipliedBy(2)));
        wasLoading = !outcome.toLoad().isEmpty();
        progress.surveyed(
                session.retainedBytes(),
                outcome.toLoad().stream().filter(this::isStale).toList());
        progress.running(wasLoading ? LoggerStatus.State.LOADING : LoggerStatus.State.STREAMING, outcome.problems());
        loader.plan(outcome.toLoad());
        progress.loading(loader.status());
    }

    private boolean isStale(TableName name) {
        LoggedTable table = tables.find(name);
        return table != null
                && (table.stale()
                        || table.load()
                                .filter(load -> load.isTotal() && load.cause().isUnasked())
                                .isPresent());
    }

    private void acknowledge() {
        byte[] durable = journal.durableSourcePosition();
        if (durable != null && !Arrays.equals(durable, acknowledged)) {
            acknowledged = durable;
            session.acknowledge(durable.clone());
        }
    }
}
