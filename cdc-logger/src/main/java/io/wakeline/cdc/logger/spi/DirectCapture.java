package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.capture.Preflight;
import io.wakeline.cdc.logger.internal.direct.DirectFeed;
import io.wakeline.cdc.logger.internal.direct.DirectPoint;
import io.wakeline.cdc.logger.internal.direct.TemporarySource;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.load.LoadSettings;
import io.wakeline.cdc.logger.internal.registration.RegistrationEdits;
import io.wakeline.cdc.logger.internal.tables.LoadRequests;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Checkpoint;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Captures a source for a single consumer, with no log in between (direct mode). Immutable: each method that changes a
 * setting returns a copy.
 */
public final class DirectCapture {
    private final CaptureSettings settings;

    /** Where a feed begins. */
    public enum Beginning {
        /** Resumes after the checkpoint, or starts with a load if there is no checkpoint. */
        USUAL,
        /** Like {@link #USUAL}, but skips the existing rows if there is no checkpoint. */
        WITHOUT_LOAD,
        /** Loads every table again. Starts from a new source position if the source has lost the old one. */
        RELOAD_ALL
    }

    private DirectCapture(CaptureSettings settings) {
        ConfigurationException.throwIfAny(settings.loads().problems());
        ConfigurationException.throwIfAny(settings.registrations().stream()
                .filter(CaptureRegistration::keepsRows)
                .map(
                        registration -> "The registration of " + registration.table()
                                + " has wholeRows, which direct mode does not support, because the rows are stored beside a log. Capture into a directory")
                .toList());
        this.settings = settings;
    }

    /** Creates a capture and validates the registrations. Does not connect to the source. */
    public static DirectCapture of(ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                registrations.isEmpty()
                        ? List.of("No table is registered")
                        : RegistrationEdits.conflicts(registrations));
        return new DirectCapture(new CaptureSettings(
                source,
                List.copyOf(registrations),
                List.of(),
                GroupDefinitions.none(),
                true,
                LoadSettings.DEFAULTS,
                Optional::empty));
    }

    /**
     * Like {@link #of}, but for a temporary source, whose stream ends with its connection. Captures with the same
     * {@code group} share what they can at the source.
     */
    public static DirectCapture temporary(LogId group, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(registrations.stream()
                .filter(CaptureRegistration::onlyEvents)
                .map(
                        registration -> "The registration of " + registration.table()
                                + " has eventsOnly, which a temporary source does not need, because it loads tables only on request. Remove eventsOnly")
                .toList());
        return of(
                new TemporarySource(source, group, 0)
                        .selecting(registrations.stream()
                                .map(each -> List.of(each.table(), each.columns(), each.status(), each.condense()))),
                registrations);
    }

    /**
     * Returns whether the source is temporary: its stream starts anew after each gap, so nothing is ever redelivered.
     */
    public boolean isTemporary() {
        return settings.isTemporary();
    }

    /** Returns a copy in which a load that no user requested delivers only a truncate, and no rows. */
    public DirectCapture withRowsOnlyOnRequest() {
        return with(settings.excludes(), settings.loads().withRowsOnlyOnRequest());
    }

    /** Returns a copy that also excludes these tables. */
    public DirectCapture exclude(List<TablePattern> tables) {
        return with(Stream.concat(settings.excludes().stream(), tables.stream()).toList(), settings.loads());
    }

    /** Returns a copy whose loads together deliver at most this many rows per second. */
    public DirectCapture loadRate(long rowsPerSecond) {
        return with(settings.excludes(), settings.loads().withRate(rowsPerSecond));
    }

    /** Returns a copy whose loads use chunks of at most this many rows. */
    public DirectCapture chunkRows(int rows) {
        return with(settings.excludes(), settings.loads().withChunkRows(rows));
    }

    /** Returns the database that is captured. */
    public ChangeSource source() {
        return settings.source();
    }

    /** Inspects the source as a first start would, without changing anything. */
    public Preview preview(LogId log) {
        return Preflight.of(log, Manifest.empty(), settings);
    }

    /** Returns a copy of the checkpoint from which every unfinished load starts again from its beginning. */
    public Checkpoint restartLoads(LogId log, Checkpoint checkpoint) {
        return DirectPoint.restartLoads(checkpoint, log);
    }

    /** Starts a capture thread and returns its feed. Data that does not fit in memory is spilled to {@code folder}. */
    public Feed open(LogId log, Checkpoint checkpoint, Path folder, Beginning beginning) {
        CaptureSettings capture = new CaptureSettings(
                settings.source(),
                settings.registrations(),
                settings.excludes(),
                settings.groups(),
                beginning != Beginning.WITHOUT_LOAD,
                settings.loads(),
                settings.rowStore());
        return new DirectFeed(
                log,
                capture,
                checkpoint,
                folder,
                beginning == Beginning.RELOAD_ALL ? LoadRequests::reloadAll : requests -> {});
    }

    private DirectCapture with(List<TablePattern> excludes, LoadSettings loads) {
        return new DirectCapture(new CaptureSettings(
                settings.source() instanceof TemporarySource temporary && !excludes.equals(settings.excludes())
                        ? temporary.selecting(excludes.stream())
                        : settings.source(),
                settings.registrations(),
                excludes,
                settings.groups(),
                true,
                loads,
                settings.rowStore()));
    }
}
