package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.direct.DirectJournal;
import io.wakeline.cdc.logger.internal.direct.DirectPoint;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.registration.Registrations;
import io.wakeline.cdc.logger.internal.store.Commit;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.SourceSession;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Surveys the source as a first start would, against a throwaway copy of the manifest. */
public final class Preflight {
    private Preflight() {}

    /** Uses the directory's stored registrations if the settings have none. */
    public static Preview of(LogDirectory directory, CaptureSettings settings) {
        Optional<Commit> commit = ChangeLog.open(directory.root()).state().map(state -> directory.requireCommit());
        LogId log = commit.map(found -> found.record().log())
                .orElseGet(() -> Predecessors.newId(directory.root(), settings.source()));
        Manifest manifest = commit.map(Commit::manifest).orElseGet(Manifest::empty);
        Preview preview = of(log, manifest, settings);
        if (manifest.sourceState().length == 0) {
            new Predecessors(directory.root())
                    .requireNoneLeft(log, settings.source().streams());
        }
        return preview;
    }

    public static Preview of(LogId log, Manifest manifest, CaptureSettings settings) {
        DirectJournal nowhere =
                new DirectJournal(log, new DirectPoint(0, null, manifest, Instant.EPOCH, 0), Path.of(""), null);
        CapturedTables tables = new CapturedTables(nowhere, settings.groups());
        if (!settings.registrations().isEmpty()) {
            tables.configure(settings);
        }
        try (SourceSession session = settings.source().open(new CaptureContext(nowhere, tables))) {
            return new Findings(session, tables, settings).preview(log);
        }
    }

    /** Whether the database with this fingerprint is the manifest's source, and a registration captures this table. */
    public static boolean captures(Manifest manifest, List<String> fingerprint, TableName table) {
        return !Collections.disjoint(fingerprint, manifest.sourceFingerprint())
                && new Registrations(manifest.registrations(), GroupDefinitions.none())
                        .admit(table)
                        .isPresent();
    }
}
