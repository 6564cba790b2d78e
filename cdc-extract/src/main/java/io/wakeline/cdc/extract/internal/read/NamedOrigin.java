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
 * A source that several processes share under a name, with no directory. Each instance's state travels in its checkpoint. A
 * temporary folder has only its status, its run log and what does not fit in memory.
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

    /** One that no other process shares. Its checkpoints are in memory, and only carry the tables' schemas from one stream to the next. */
    public static NamedOrigin temporary(String group, ChangeSource source, List<CaptureRegistration> registrations) {
        return new NamedOrigin(
                        UUID.randomUUID().toString(), DirectCapture.temporary(idOf(group, ""), source, registrations))
                .with(new MemoryCheckpoints());
    }

    /** The same with its temporary files beside the other's, so that one monitor sees the instances of both. */
    public NamedOrigin beside(NamedOrigin other) {
        return home().equals(other.home()) ? this : new NamedOrigin(other.home(), capture(), pipeline, store);
    }

    /** Where the checkpoints are kept of those sinks that store none. */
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
        return List.of("A reader keeps its place in a directory. With none, use a Publisher or a Pipeline");
    }

    @Override
    public List<String> problemsOfStore() {
        return store.map(CheckpointStore::check).orElse(List.of());
    }

    @Override
    public boolean takesRequests() {
        return false;
    }

    /** Also deletes the folders above it, once they are empty. */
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
            // Another instance's goes when that ends.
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
