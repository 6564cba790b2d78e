package io.wakeline.cdc.extract;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.DirectCapture;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A source that a {@link Publisher} or a named, continuous {@link Extraction} reads with no log in between. Each consumer
 * has a stream of its own at the source, which is acknowledged only up to what that consumer has committed. So the source
 * retains the backlog of a slow one, and there is no replay.
 */
public final class DirectSource {
    private final Path home;
    private final DirectCapture capture;

    private DirectSource(Path directory, DirectCapture capture) {
        this.home = directory;
        this.capture = capture;
    }

    /** The directory keeps only each consumer's identity, checkpoint and schemas. */
    public static DirectSource of(Path directory, ChangeSource source, List<CaptureRegistration> registrations) {
        ConfigurationException.throwIfAny(
                DurableFiles.problem(directory).stream().toList());
        return new DirectSource(directory, DirectCapture.of(source, registrations));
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
        return new DirectSource(
                home, capture.exclude(Stream.of(tables).map(TablePattern::parse).toList()));
    }

    /** The same, with each consumer's loads capped at this many rows a second. */
    public DirectSource loadRate(long rowsPerSecond) {
        return new DirectSource(home, capture.loadRate(rowsPerSecond));
    }

    /** The same, with at most this many rows in one chunk of a load. */
    public DirectSource chunkRows(int rows) {
        return new DirectSource(home, capture.chunkRows(rows));
    }

    /** Has a consumer end its loads of these tables or patterns, now or when it next runs. They stay stale until it reloads them. */
    public void cancelLoad(String name, String... tables) {
        ConsumerFolder folder = new ConsumerFolder(instanceDirectory(name));
        if (!Files.isDirectory(folder.path())) {
            throw new ConfigurationException("Instance " + name + " has never run, so it has no load");
        }
        List<TablePattern> patterns = Stream.of(tables).map(TablePattern::parse).toList();
        folder.withdraw(patterns);
        patterns.forEach(pattern -> folder.request(ConsumerFolder.Request.CANCEL, pattern));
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
            capture.source().drop(origin().identity(name));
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

    DirectOrigin origin() {
        return new DirectOrigin(home.resolve("direct"), capture);
    }
}
