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
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Captures a source for one consumer, with no log in between. Immutable: each method returns a new one. */
public final class DirectCapture {
    private final CaptureSettings settings;

    /** Where a feed begins. */
    public enum Beginning {
        /** After its checkpoint, or with a load if it has none. */
        USUAL,
        /** With no checkpoint, it leaves out the rows that exist. */
        WITHOUT_LOAD,
        /** With a load of every table, from a new position if the source has lost the old one. */
        RELOAD_ALL
    }

    private DirectCapture(CaptureSettings settings) {
        ConfigurationException.throwIfAny(settings.loads().problems());
        ConfigurationException.throwIfAny(settings.registrations().stream()
                .filter(CaptureRegistration::keepsRows)
                .map(
                        registration -> "The registration of " + registration.table()
                                + " has wholeRows, which direct mode does not have: the rows are kept beside a log. Capture into a directory")
                .toList());
        this.settings = settings;
    }

    /** Checks the registrations, and connects to nothing. */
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

    /** The same for streams that end with their connections, and that share what they can with all others of this group. */
    public static DirectCapture temporary(LogId group, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(registrations.stream()
                .filter(CaptureRegistration::onlyEvents)
                .map(registration -> "The registration of " + registration.table()
                        + " has eventsOnly, which a temporary source has no use for: it loads nothing unasked")
                .toList());
        int selection = registrations.stream()
                .map(registration -> registration.table().toString())
                .collect(Collectors.toSet())
                .hashCode();
        return of(new TemporarySource(source.temporary(group, selection)), registrations);
    }

    /** Whether its stream starts afresh after each gap, so that nothing ever comes again. */
    public boolean isTemporary() {
        return settings.isTemporary();
    }

    /** The same, where a load that no user has asked for is only a truncate. */
    public DirectCapture withRowsOnlyOnRequest() {
        return with(settings.excludes(), settings.loads().withRowsOnlyOnRequest());
    }

    /** The same without these tables. */
    public DirectCapture exclude(List<TablePattern> tables) {
        return with(Stream.concat(settings.excludes().stream(), tables.stream()).toList(), settings.loads());
    }

    /** The same with its loads held to this rate. */
    public DirectCapture loadRate(long rowsPerSecond) {
        return with(settings.excludes(), settings.loads().withRate(rowsPerSecond));
    }

    /** The same with chunks of at most so many rows. */
    public DirectCapture chunkRows(int rows) {
        return with(settings.excludes(), settings.loads().withChunkRows(rows));
    }

    /** The database that it reads. */
    public ChangeSource source() {
        return settings.source();
    }

    /** Surveys the source as a first start would, and changes nothing. */
    public Preview preview(LogId log) {
        return Preflight.of(log, Manifest.empty(), settings);
    }

    /** The same checkpoint, from which each load that is under way starts again. */
    public Checkpoint restartLoads(LogId log, Checkpoint checkpoint) {
        return DirectPoint.restartLoads(checkpoint, log);
    }

    /** Starts a capture thread, which keeps what does not fit in memory in the folder. */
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
                settings.source(),
                settings.registrations(),
                excludes,
                settings.groups(),
                true,
                loads,
                settings.rowStore()));
    }
}
