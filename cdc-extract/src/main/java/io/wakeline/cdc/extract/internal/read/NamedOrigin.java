package io.wakeline.cdc.extract.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.logger.spi.DirectCapture;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/**
 * A source that several processes share by name, with no directory. Each instance's state is stored in its checkpoint.
 * A temporary folder holds only its status, its run log and data that does not fit in memory.
 */
public final class NamedOrigin extends DirectOrigin {
    private final String pipeline;
    private final Optional<CheckpointStore> store;
    private final Map<String, MemoryState> states = new ConcurrentHashMap<>();

    public NamedOrigin(String pipeline, DirectCapture capture) {
        this(
                Path.of(System.getProperty("java.io.tmpdir"), "wakeline-" + UUID.randomUUID()),
                capture,
                pipeline,
                Optional.empty());
    }

    private NamedOrigin(Path scratch, DirectCapture capture, String pipeline, Optional<CheckpointStore> store) {
        super(scratch, capture);
        this.pipeline = pipeline;
        this.store = store;
    }

    /**
     * Creates an origin that no other process shares. Its checkpoints are in memory, and only carry the tables' schemas
     * from one stream to the next.
     */
    public static NamedOrigin temporary(String group, ChangeSource source, List<CaptureRegistration> registrations) {
        return new NamedOrigin(
                        UUID.randomUUID().toString(), DirectCapture.temporary(idOf(group, ""), source, registrations))
                .with(new MemoryCheckpoints());
    }

    /** Returns a copy that uses the other origin's temporary folder, so that one monitor sees the instances of both. */
    public NamedOrigin beside(NamedOrigin other) {
        return home().equals(other.home()) ? this : new NamedOrigin(other.home(), capture(), pipeline, store);
    }

    /** The store for the checkpoints of sinks that do not store their own. */
    public Optional<CheckpointStore> store() {
        return store;
    }

    public MemoryState state(String name) {
        return states.computeIfAbsent(name, MemoryState::new);
    }

    public NamedOrigin with(CheckpointStore other) {
        return new NamedOrigin(home(), capture(), pipeline, Optional.of(other));
    }

    @Override
    public NamedOrigin with(DirectCapture other) {
        return new NamedOrigin(home(), other, pipeline, store);
    }

    @Override
    public ConsumerFolder folder(String name) {
        return new ConsumerFolder(super.folder(name).path(), state(name));
    }

    @Override
    public List<String> problemsOfReader(Optional<String> name) {
        return List.of(
                "A reader stores its position in a directory. Without a directory, use a Publisher or a Pipeline");
    }

    @Override
    public List<String> problemsOfStore() {
        return store.map(CheckpointStore::check).orElse(List.of());
    }

    @Override
    public boolean takesRequests() {
        return false;
    }

    /** Also deletes its parent folders, if they are empty. */
    @Override
    public void deleteScratch(String name) {
        Path folder = folder(name).path();
        try {
            if (Files.exists(folder)) {
                DurableFiles.deleteTree(folder);
                for (Path above = folder.getParent();
                        above != null && above.startsWith(home());
                        above = above.getParent()) {
                    Files.deleteIfExists(above);
                }
            }
        } catch (DirectoryNotEmptyException inUse) {
            // Another instance still uses the parent folder, and deletes it when it ends.
        } catch (IOException failure) {
            LoggerFactory.getLogger(NamedOrigin.class).warn("Cannot delete {}: {}", folder, failure.toString());
        }
    }

    @Override
    public void requireRecoverable() {
        throw new ConfigurationException(
                "A pipeline with a name has no directory to lose. If an instance has lost its checkpoint, run: "
                        + Remedies.dropDirect("NAME"));
    }

    @Override
    public Optional<LogId> knownIdentity(String name) {
        return Optional.of(logId(name));
    }

    @Override
    public LogId logId(String name) {
        return idOf(pipeline, name);
    }

    private static LogId idOf(String pipeline, String name) {
        return new LogId(
                Hashing.sha256().hashString(pipeline + "/" + name, UTF_8).asLong());
    }
}
