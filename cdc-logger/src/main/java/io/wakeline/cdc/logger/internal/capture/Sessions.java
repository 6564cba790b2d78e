package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.load.ChangeRouter;
import io.wakeline.cdc.logger.internal.load.ChunkedLoads;
import io.wakeline.cdc.logger.internal.load.LoadSettings;
import io.wakeline.cdc.logger.internal.load.LoadWriter;
import io.wakeline.cdc.logger.internal.load.Loader;
import io.wakeline.cdc.logger.internal.load.Pace;
import io.wakeline.cdc.logger.internal.load.Schedule;
import io.wakeline.cdc.logger.internal.load.StoreLoads;
import io.wakeline.cdc.logger.internal.load.WholeLoads;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.Cascades;
import io.wakeline.cdc.logger.internal.tables.EntryWriter;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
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
    private final CapturedTables tables;
    private final WholeRows wholeRows;
    private final Schedule schedule;
    private final Reconciler reconciler;
    private final Upkeep upkeep;
    private final CaptureProgress progress;
    private final CaptureContext context;
    private boolean mayStartOverAfterFailure = true;

    Sessions(
            CaptureSettings settings,
            Journal journal,
            EntryWriter out,
            CapturedTables tables,
            Upkeep upkeep,
            CaptureProgress progress) {
        this.settings = settings;
        this.journal = journal;
        this.out = out;
        this.tables = tables;
        this.wholeRows = tables.wholeRows();
        this.schedule = new Schedule(tables, () -> !progress.isConfirmed(progress.requestedBarrier()));
        this.context = new CaptureContext(journal, tables);
        this.reconciler = new Reconciler(journal, tables, wholeRows, settings, schedule);
        this.upkeep = upkeep;
        this.progress = progress;
    }

    void run() {
        tables.configure(settings);
        wholeRows.recover();
        upkeep.serveRequests(Upkeep.Urgency.IN_TURN);
        Backoff backoff = new Backoff();
        while (!progress.isStopping()) {
            serve(backoff);
        }
    }

    /** Aborts a blocking call to the source. Any thread may call it. */
    void abort() {
        context.abort();
    }

    private void serve(Backoff backoff) {
        context.forgetSession();
        if (settings.isTemporary() && journal.sourcePosition() != null) {
            new LoadRequests(journal, tables).startOver();
        }
        SessionLoop loop = null;
        try {
            try (SourceSession session = settings.source().open(context)) {
                loop = newLoop(session);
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
            awaitRetry(lost, backoff);
        } catch (RuntimeException failure) {
            if (settings.isTemporary() && !progress.isStarting() && failure instanceof WakelineException lost) {
                // Any failure of a temporary stream is only a gap. Even a lack of slots may be transient, as in a
                // rolling deploy.
                awaitRetry(lost, backoff);
            } else if (failure instanceof GapException) {
                startOver(failure);
            } else if (loop != null && loop.isReading() && mayStartOverAfterFailure) {
                // Start over only for a failure of the stream itself, and only once: a wrong password or a failing load
                // would recur.
                mayStartOverAfterFailure = false;
                startOver(failure);
            } else {
                throw failure;
            }
        }
    }

    private void awaitRetry(WakelineException lost, Backoff backoff) {
        tables.rollback();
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
    }

    private SessionLoop newLoop(SourceSession session) {
        LoadSettings loads = settings.loads();
        Pace pace = new Pace(journal, loads);
        LoadWriter writer = new LoadWriter(journal, out, tables, wholeRows);
        ChunkedLoads chunked =
                new ChunkedLoads(journal, out, tables, wholeRows, writer, session.chunks(), loads, schedule, pace);
        StoreLoads fromStore = new StoreLoads(tables, wholeRows, writer, loads, pace);
        Loader loader = new Loader(
                tables, schedule, pace, chunked, new WholeLoads(session, journal, tables, schedule), fromStore);
        ChangeRouter router = new ChangeRouter(journal, out, tables, wholeRows, chunked, pace);
        Recorder recorder = new Recorder(
                out, tables, router, new Cascades(out, tables, wholeRows, settings.isTemporary()), writer, chunked);
        wholeRows.keepAliveBy(session::keepAlive);
        return new SessionLoop(session, journal, tables, loader, recorder, reconciler, upkeep, progress);
    }

    /** Discards the source's position if a reload of all tables was requested. Otherwise rethrows the failure. */
    private void startOver(RuntimeException failure) {
        try {
            tables.rollback();
        } catch (WakelineException also) {
            throw failure;
        }
        LoadRequests requests = new LoadRequests(journal, tables);
        if (!requests.mayStartOver() || journal.sourcePosition() == null) {
            throw failure;
        }
        LOG.warn("The source cannot resume where the log ends, so capture starts a new stream and reloads every table");
        requests.startOver();
        journal.flush();
    }
}
