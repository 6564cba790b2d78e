package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.internal.format.Catalog;
import io.wakeline.cdc.logger.internal.store.Commit;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourcePoint;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Surveys the source as a first start would, against a copy of the catalog that goes nowhere. */
public final class Preflight implements SourceContext {
    private final LogId log;
    private final Catalog catalog;

    private Preflight(LogId log, Catalog catalog) {
        this.log = log;
        this.catalog = catalog;
    }

    public static List<String> problems(LogDirectory directory, CaptureSettings settings) {
        Optional<Commit> commit = ChangeLog.open(directory.root()).state().map(state -> directory.requireCommit());
        Preflight context = new Preflight(
                commit.map(found -> found.record().log()).orElseGet(LogId::random),
                commit.map(Commit::catalog).orElseGet(Catalog::empty));
        Recorder recorder = new Recorder(
                new Conduit(context.log, new DirectPoint(0, null, context.catalog, Instant.EPOCH, 0)),
                settings.groups());
        recorder.tables()
                .registrations(RegistrationEdits.configure(context.catalog.registrations(), settings.registrations()));
        try (SourceSession session = settings.source().open(context)) {
            return new Reconciler(recorder, settings).problems(session);
        } catch (WakelineException failure) {
            return List.of(String.valueOf(failure.getMessage()));
        }
    }

    @Override
    public LogId log() {
        return log;
    }

    @Override
    public Optional<SourcePoint> resumeAfter() {
        return Optional.empty();
    }

    @Override
    public byte[] formerState() {
        return catalog.sourceState().clone();
    }

    @Override
    public Optional<CaptureRegistration> registration(TableName table) {
        return Optional.empty();
    }

    @Override
    public void onAbort(Runnable action) {
        // It runs on its caller's thread, and nobody closes it.
    }
}
