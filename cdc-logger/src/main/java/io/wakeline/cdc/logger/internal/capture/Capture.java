package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.internal.status.Heartbeat;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.direct.DirectJournal;
import io.wakeline.cdc.logger.internal.load.Loader;
import io.wakeline.cdc.logger.internal.load.Schedule;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The capture thread: it opens sessions with the source, one after another, until it is closed or fails for good. */
public final class Capture {
    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);
    private static final Duration GRACE = Duration.ofSeconds(2);

    private final CaptureSettings settings;
    private final Journal journal;
    private final EntryWriter out;
    private final Schedule schedule;
    private final Reconciler reconciler;
    private final Upkeep upkeep;
    private final CaptureProgress progress = new CaptureProgress();
    private final CaptureContext context;
    private final Thread thread;
    private @Nullable Heartbeat heartbeat;
    private boolean mayPassOverFailure = true;

    public static Capture toLog(CaptureSettings settings, LogWriter log) {
        Capture capture = new Capture(
                settings,
                new EntryWriter(log, settings.groups(), new StoreFollower(log, settings.rowStore())),
                (out, progress) -> new LogUpkeep(log, out, progress));
        capture.heartbeat = new Heartbeat(log.directory().root(), () -> capture.progress.report(capture.counts()));
        return capture;
    }

    public static Capture direct(CaptureSettings settings, DirectJournal journal) {
        return new Capture(
                settings, new EntryWriter(journal, settings.groups()), (out, progress) -> journal.upkeep(out));
    }

    private Capture(
            CaptureSettings settings, EntryWriter out, BiFunction<EntryWriter, CaptureProgress, Upkeep> upkeep) {
        this.settings = settings;
        this.journal = out.journal();
        this.out = out;
        this.schedule = new Schedule(out.tables());
        this.context = new CaptureContext(journal, out.tables());
        this.reconciler = new Reconciler(out, settings, schedule);
        this.upkeep = upkeep.apply(out, progress);
        this.thread = Threads.create("capture-" + journal.log(), this::run);
    }

    public Counts counts() {
        return out.counts();
    }

    public CaptureProgress progress() {
        return progress;
    }

    /** Returns once the source has a durable position, or throws with the journal closed. */
    public void start() {
        thread.start();
        try {
            progress.awaitStart();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    public void close() {
        progress.stop();
        while (!Threads.awaitEnd(thread, Deadline.after(GRACE))) {
            context.abort();
        }
    }

    private void run() {
        WakelineException failure = null;
        try (journal;
                StoreFollower store = out.store().orElse(null)) {
            out.tables().configure(settings);
            out.wholeRows().recover();
            upkeep.serveRequests(Upkeep.Urgency.IN_TURN);
            Backoff backoff = new Backoff();
            while (!progress.isStopping()) {
                serve(backoff);
            }
            out.store().ifPresent(StoreFollower::commit);
        } catch (RuntimeException | Error cause) {
            failure = Threads.failure("Capture", cause);
            // In direct mode it is the consumer's failure, and a start that fails tells its caller.
            if (heartbeat != null && !progress.isStarting()) {
                LOG.error("Capture has stopped. {}", failure.getMessage());
            }
        }
        progress.enter(failure == null ? LoggerStatus.State.STOPPED : LoggerStatus.State.FAILED, failure);
        if (heartbeat != null) {
            heartbeat.close();
        }
    }

    private void serve(Backoff backoff) {
        context.forgetSession();
        SessionLoop loop = null;
        try {
            try (SourceSession session = settings.source().open(context)) {
                loop = new SessionLoop(
                        session,
                        out,
                        reconciler,
                        upkeep,
                        progress,
                        awaited -> new Loader(session, out, settings.loads(), schedule, awaited));
                loop.run(backoff::reset);
            } finally {
                if (loop != null) {
                    loop.close();
                }
            }
        } catch (RetryableException lost) {
            if (progress.isStarting() && !progress.isStopping()) {
                throw lost;
            }
            out.rollback();
            journal.flush();
            if (!progress.isStopping()) {
                Duration pause = backoff.next();
                LOG.warn("{} Trying again in {} ms", lost.getMessage(), pause.toMillis());
                progress.enter(LoggerStatus.State.RECONNECTING, lost);
                for (Deadline retry = Deadline.after(pause); !retry.passed() && !progress.isStopping(); ) {
                    upkeep.serveRequests(Upkeep.Urgency.IN_TURN);
                    upkeep.makeRoom();
                    journal.submit();
                    progress.pause(Upkeep.INTERVAL);
                }
            }
        } catch (GapException gap) {
            startOver(gap);
        } catch (RuntimeException failure) {
            // Only a failure of the stream itself, and only once: a wrong password or a load's own fault would come
            // again.
            if (loop == null || !loop.isReading() || !mayPassOverFailure) {
                throw failure;
            }
            mayPassOverFailure = false;
            startOver(failure);
        }
    }

    /** Gives up the source's position if a load of all tables was asked for, and else throws. */
    private void startOver(RuntimeException failure) {
        try {
            out.rollback();
        } catch (WakelineException also) {
            throw failure;
        }
        if (!new LoadRequests(out).mayStartOver() || journal.sourcePosition() == null) {
            throw failure;
        }
        LOG.warn("The source cannot go on where the log ends, so it starts afresh, with a load of every table");
        new LoadRequests(out).startOver();
        journal.flush();
    }
}
