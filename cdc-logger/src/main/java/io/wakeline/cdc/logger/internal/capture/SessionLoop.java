package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives one session with the source, until the logger stops or the session fails. */
final class SessionLoop {
    private static final Logger LOG = LoggerFactory.getLogger(SessionLoop.class);
    private static final Duration SURVEY_INTERVAL = Duration.ofSeconds(5);

    private final SourceSession session;
    private final Journal journal;
    private final Recorder recorder;
    private final Reconciler reconciler;
    private final Upkeep upkeep;
    private final CaptureProgress progress;
    private final Backoff loadBackoff = new Backoff();

    private SourceSession.@Nullable Load load;
    private boolean loadOutstanding;
    private boolean reading;
    private Deadline nextLoad = Deadline.now();
    private Deadline nextSurvey = Deadline.now();
    private long sentBarrier;
    private long passedBarrier;
    private byte @Nullable [] acknowledged;

    SessionLoop(
            SourceSession session,
            Journal journal,
            Recorder recorder,
            Reconciler reconciler,
            Upkeep upkeep,
            CaptureProgress progress) {
        this.upkeep = upkeep;
        this.session = session;
        this.journal = journal;
        this.recorder = recorder;
        this.reconciler = reconciler;
        this.progress = progress;
    }

    /** Calls back whenever the source has shown that it works. */
    void run(Runnable onProgress) {
        Reconciler.Outcome first =
                journal.sourcePosition() == null ? reconciler.firstStart(session) : reconciler.reconcile(session);
        journal.flush();
        follow(first);
        while (!progress.isStopping()) {
            if (!upkeep.makeRoom()) {
                journal.submit();
                session.keepAlive();
                progress.pause(Upkeep.INTERVAL);
            } else if (step()) {
                journal.submitIfIdle();
                progress.busy(journal.time());
            } else {
                journal.submit();
                progress.idle(session.lastContact());
                onProgress.run();
            }
            acknowledge();
            if (load == null && !recorder.inTransaction()) {
                betweenTransactions();
            }
        }
        recorder.rollback();
        journal.flush();
        acknowledge();
    }

    /** After a failure, whether it came out of the source's stream. */
    boolean isReading() {
        return reading;
    }

    private boolean step() {
        reading = true;
        boolean more = load == null ? session.poll(recorder) : load.step(recorder);
        reading = false;
        if (load == null) {
            return more;
        }
        if (!more) {
            load = null;
            // If the load was given up, or a table is stale again at once, the stream gets a turn first.
            nextLoad = Deadline.after(loadBackoff.next());
            follow(reconciler.reconcile(session));
        }
        return true;
    }

    private void betweenTransactions() {
        long wanted = progress.requestedBarrier();
        boolean due = loadOutstanding ? nextLoad.passed() : wanted > sentBarrier || nextSurvey.passed();
        boolean requested = upkeep.serveRequests();
        if (recorder.tables().takeStaleMarked() || requested || due) {
            follow(reconciler.reconcile(session));
            if (wanted > sentBarrier && !loadOutstanding) {
                sentBarrier = wanted;
                session.barrier(wanted);
            }
        }
        long reached = recorder.barrier();
        if (reached > passedBarrier && !loadOutstanding) {
            passedBarrier = reached;
            journal.whenDurable(() -> progress.confirmBarrier(reached));
            journal.submit();
        }
    }

    private void follow(Reconciler.Outcome outcome) {
        nextSurvey = Deadline.after(SURVEY_INTERVAL);
        if (!loadOutstanding && !outcome.toLoad().isEmpty()) {
            int count = outcome.toLoad().size();
            LOG.info("Loading {}", count <= 5 ? outcome.toLoad() : count + " tables");
        }
        loadOutstanding = !outcome.toLoad().isEmpty();
        progress.surveyed(
                session.retainedBytes(),
                outcome.toLoad().stream()
                        .filter(table -> recorder.tables().find(table) != null)
                        .toList());
        progress.running(
                loadOutstanding ? LoggerStatus.State.LOADING : LoggerStatus.State.STREAMING, outcome.problems());
        if (!loadOutstanding) {
            loadBackoff.reset();
            nextLoad = Deadline.now();
        } else if (nextLoad.passed()) {
            journal.submit();
            load = session.load(outcome.toLoad());
        }
    }

    private void acknowledge() {
        byte[] durable = journal.durablePosition();
        if (durable != null && !Arrays.equals(durable, acknowledged)) {
            acknowledged = durable;
            session.acknowledge(durable.clone());
        }
    }
}
