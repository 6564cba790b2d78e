package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.logger.internal.status.Counts;
import io.wakeline.cdc.logger.internal.status.Heartbeat;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourcePoint;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The capture thread: it opens sessions with the source, one after another, until it is closed or fails for good. */
public final class Capture implements SourceContext {
    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);
    private static final Duration GRACE = Duration.ofSeconds(2);

    private final CaptureSettings settings;
    private final Journal journal;
    private final Recorder recorder;
    private final Reconciler reconciler;
    private final Chores chores;
    private final CaptureProgress progress = new CaptureProgress();
    private final List<Runnable> aborts = new CopyOnWriteArrayList<>();
    private final Thread thread;
    private @Nullable Heartbeat heartbeat;
    private volatile boolean aborted;

    public static Capture toLog(CaptureSettings settings, LogWriter log) {
        Capture capture = new Capture(settings, log, (recorder, progress) -> new LogChores(log, recorder, progress));
        capture.heartbeat =
                new Heartbeat(log.directory().root(), () -> capture.progress.report(capture.recorder.counts()));
        return capture;
    }

    public static Capture direct(CaptureSettings settings, Conduit conduit) {
        return new Capture(settings, conduit, (recorder, progress) -> conduit.chores(recorder));
    }

    private Capture(CaptureSettings settings, Journal journal, BiFunction<Recorder, CaptureProgress, Chores> chores) {
        this.settings = settings;
        this.journal = journal;
        this.recorder = new Recorder(journal, settings.groups());
        this.reconciler = new Reconciler(recorder, settings);
        this.chores = chores.apply(recorder, progress);
        this.thread = Threads.create("capture-" + journal.log(), this::run);
    }

    public Counts counts() {
        return recorder.counts();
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
        while (!Threads.join(thread, Deadline.after(GRACE))) {
            aborted = true;
            aborts.forEach(Runnable::run);
        }
    }

    @Override
    public LogId log() {
        return journal.log();
    }

    @Override
    public Optional<SourcePoint> resumeAfter() {
        return Optional.ofNullable(journal.sourcePosition())
                .map(position -> new SourcePoint(position, journal.catalog().sourceState()));
    }

    @Override
    public byte[] formerState() {
        return journal.catalog().sourceState().clone();
    }

    @Override
    public Optional<CaptureRegistration> registration(TableName table) {
        return recorder.tables()
                .registrations()
                .admit(table)
                .map(admission -> admission.registered().definition());
    }

    @Override
    public void onAbort(Runnable action) {
        aborts.add(action);
    }

    private void run() {
        WakelineException failure = null;
        try (journal) {
            recorder.tables()
                    .registrations(RegistrationEdits.configure(
                            recorder.tables().registrations().book(), settings.registrations()));
            Backoff backoff = new Backoff();
            while (!progress.isStopping()) {
                serve(backoff);
            }
        } catch (RuntimeException | Error cause) {
            if (!aborted) {
                failure = Threads.failure("Capture", cause);
                if (!progress.isStarting()) {
                    LOG.error("Capture has stopped. {}", failure.getMessage());
                }
            }
        }
        progress.enter(failure == null ? LoggerStatus.State.STOPPED : LoggerStatus.State.FAILED, failure);
        if (heartbeat != null) {
            heartbeat.close();
        }
    }

    private void serve(Backoff backoff) {
        aborts.clear();
        try (SourceSession session = settings.source().open(this)) {
            new SessionLoop(session, journal, recorder, reconciler, chores, progress).run(backoff::reset);
        } catch (GapException gap) {
            recorder.rollback();
            if (!recorder.tables().mayStartOver() || journal.sourcePosition() == null) {
                throw gap;
            }
            LOG.warn("The source cannot go on where the log ends, so it starts afresh, with a load of every table");
            journal.commit(null);
            journal.flush();
        } catch (RetryableException lost) {
            if (progress.isStarting()) {
                throw lost;
            }
            recorder.rollback();
            journal.flush();
            if (!progress.isStopping()) {
                Duration pause = backoff.next();
                LOG.warn("{} Trying again in {} ms", lost.getMessage(), pause.toMillis());
                progress.enter(LoggerStatus.State.RECONNECTING, lost);
                for (Deadline retry = Deadline.after(pause); !retry.passed() && !progress.isStopping(); ) {
                    chores.serveRequests();
                    chores.hasRoom();
                    journal.submit();
                    progress.pause(Chores.INTERVAL);
                }
            }
        }
    }
}
