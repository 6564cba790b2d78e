package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.load.Loader;
import io.wakeline.cdc.logger.internal.load.Schedule;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens sessions with the source for one open journal, one after another, until capture is closed or fails. */
final class Sessions {
    private static final Logger LOG = LoggerFactory.getLogger(Sessions.class);

    private final CaptureSettings settings;
    private final Journal journal;
    private final EntryWriter out;
    private final Schedule schedule;
    private final Reconciler reconciler;
    private final Upkeep upkeep;
    private final CaptureProgress progress;
    private final CaptureContext context;
    private boolean mayPassOverFailure = true;

    Sessions(CaptureSettings settings, EntryWriter out, Upkeep upkeep, CaptureProgress progress) {
        this.settings = settings;
        this.journal = out.journal();
        this.out = out;
        this.schedule = new Schedule(out.tables());
        this.context = new CaptureContext(journal, out.tables());
        this.reconciler = new Reconciler(out, settings, schedule);
        this.upkeep = upkeep;
        this.progress = progress;
    }

    /** Closes the journal. */
    void run() {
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
        }
    }

    /** Breaks a call to the source that blocks. Any thread may call it. */
    void abort() {
        context.abort();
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
