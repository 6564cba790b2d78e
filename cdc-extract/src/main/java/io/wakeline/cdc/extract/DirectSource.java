package io.wakeline.cdc.extract;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.capture.RegistrationEdits;
import io.wakeline.cdc.logger.internal.store.LogDirectory;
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
    private final LogDirectory directory;
    private final CaptureSettings settings;

    private DirectSource(Path directory, CaptureSettings settings) {
        this.directory = new LogDirectory(directory.resolve("direct"));
        this.settings = settings;
    }

    /** The directory keeps only each consumer's identity, checkpoint and schemas. */
    public static DirectSource of(Path directory, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                registrations.isEmpty()
                        ? List.of("No table is registered")
                        : RegistrationEdits.conflicts(registrations));
        return new DirectSource(
                directory,
                new CaptureSettings(
                        source,
                        List.copyOf(registrations),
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

    /** Removes what the source keeps for a consumer, which must not be running. Returns false if it never ran. */
    public boolean drop(String name) {
        if (!Files.exists(origin().directory(name))) {
            return false;
        }
        try (ConsumerHold hold = origin().hold(name)) {
            settings.source().drop(identity(name));
            return true;
        }
    }

    /** Where a consumer keeps its configuration, schemas and run log. */
    public Path instanceDirectory(String name) {
        return origin().directory(name);
    }

    Origin origin() {
        ChangeLog holds = ChangeLog.open(directory.root());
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
                        settings.groups(),
                        !(pin(start) instanceof Start.End),
                        settings.reloadLimit());
                return new DirectFeed(identity(name), capture, checkpoint.orElse(Checkpoint.START));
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
