package io.wakeline.cdc.extract;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.Preview;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.capture.Preflight;
import io.wakeline.cdc.logger.internal.format.Catalog;
import io.wakeline.cdc.logger.internal.registration.RegistrationEdits;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.io.Checksummed;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A source that a {@link Publisher} or a named, continuous {@link Extraction} reads with no log in between. Each consumer
 * has a stream of its own at the source, which is acknowledged only up to what that consumer has committed. So the source
 * retains the backlog of a slow one, and there is no replay.
 */
public final class DirectSource {
    private final Path home;
    private final ChangeLog holds;
    private final CaptureSettings settings;

    private DirectSource(Path directory, CaptureSettings settings) {
        this.home = directory;
        this.holds = ChangeLog.open(directory.resolve("direct"));
        this.settings = settings;
    }

    /** The directory keeps only each consumer's identity, checkpoint and schemas. */
    public static DirectSource of(Path directory, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                DurableFiles.problem(directory).stream().toList());
        ConfigurationException.throwIfAny(
                registrations.isEmpty()
                        ? List.of("No table is registered")
                        : RegistrationEdits.conflicts(registrations));
        return new DirectSource(
                directory,
                new CaptureSettings(
                        source,
                        List.copyOf(registrations),
                        List.of(),
                        GroupDefinitions.none(),
                        true,
                        CaptureSettings.RELOAD_LIMIT));
    }

    /** Registers all columns of these tables or patterns. */
    public static DirectSource of(Path directory, ChangeSource source, String... tables) {
        return of(
                directory,
                source,
                Stream.of(tables).map(CaptureRegistration::of).toList());
    }

    /** The same, but for these tables or patterns. */
    public DirectSource exclude(String... tables) {
        List<TablePattern> excludes = Stream.concat(
                        settings.excludes().stream(), Stream.of(tables).map(TablePattern::parse))
                .toList();
        return new DirectSource(
                home,
                new CaptureSettings(
                        settings.source(),
                        settings.registrations(),
                        excludes,
                        settings.groups(),
                        true,
                        settings.reloadLimit()));
    }

    /**
     * Forgets a consumer, which must not be running, and removes what the source keeps for it. One of the same name then
     * starts as a new one. Returns false if it never ran.
     */
    public boolean drop(String name) {
        if (!Files.exists(origin().directory(name))) {
            return false;
        }
        try (ConsumerHold hold = origin().hold(name)) {
            settings.source().drop(identity(name));
            DurableFiles.deleteTree(origin().directory(name));
            return true;
        } catch (IOException failure) {
            throw WakelineException.cannot("delete " + origin().directory(name), failure);
        }
    }

    /** Where a consumer keeps its configuration, schemas and run log. */
    public Path instanceDirectory(String name) {
        return origin().directory(name);
    }

    Path directory() {
        return home;
    }

    Origin origin() {
        return new Origin() {
            @Override
            public ConsumerHold hold(String name) {
                return holds.hold(name);
            }

            @Override
            public Path directory(String name) {
                return holds.instanceDirectory(name);
            }

            @Override
            public Optional<LogId> awaitIdentity(String name) {
                return Optional.of(identity(name));
            }

            @Override
            public Preview preview(String name) {
                return Preflight.of(
                        Files.exists(directory(name).resolve("identity")) ? identity(name) : LogId.random(),
                        Catalog.empty(),
                        settings);
            }

            @Override
            public String afterGap(String name) {
                return "";
            }

            @Override
            public Start pin(Start start) {
                if (start instanceof Start.After || start instanceof Start.Time) {
                    throw new ConfigurationException(
                            "Direct mode has no history. It starts with a load, or fromEnd() without one");
                }
                return start;
            }

            @Override
            public Feed open(String name, Predicate<TableSchema> wanted, Start start, Optional<Checkpoint> checkpoint) {
                CaptureSettings capture = new CaptureSettings(
                        settings.source(),
                        settings.registrations(),
                        settings.excludes(),
                        settings.groups(),
                        !(pin(start) instanceof Start.End),
                        settings.reloadLimit());
                return new DirectFeed(
                        identity(name),
                        capture,
                        checkpoint.orElse(Checkpoint.START),
                        new InstanceFolder(directory(name)));
            }
        };
    }

    /** It is durable before the source creates anything under it. */
    private LogId identity(String name) {
        Path file = origin().directory(name).resolve("identity");
        try {
            if (!Files.exists(file)) {
                DurableFiles.replace(
                        file,
                        Checksummed.wrap(out -> out.writeLong(LogId.random().value())));
            }
            return new LogId(Checksummed.unwrap(Files.readAllBytes(file))
                    .orElseThrow(() -> new LogDamageException(file, 0, "its checksum is wrong"))
                    .readLong());
        } catch (IOException failure) {
            throw WakelineException.cannot("keep an identity in " + file, failure);
        }
    }
}
