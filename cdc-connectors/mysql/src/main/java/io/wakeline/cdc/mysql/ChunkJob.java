package io.wakeline.cdc.mysql;

import io.wakeline.cdc.spi.Chunk;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One chunk, from its request until its marker. */
final class ChunkJob {
    final Chunk chunk;
    final KnownTables.Known known;

    /**
     * The stream's transactions on a keyless table. Duplicate rows count there, so it must be certain whether the
     * snapshot sees each transaction.
     */
    final List<Long> transactions = new ArrayList<>();

    /**
     * Whether the last survey found cascades on the table. Cascaded changes are not logged, so its chunk cannot be
     * patched.
     */
    private final boolean cascades;

    /** The definition under which it was read. */
    volatile @Nullable TableSpec found;

    /** The stored form of the last key that the chunk has taken, if its table's keys need one. */
    volatile Optional<StoredKey> last = Optional.empty();

    /** The foreign key values in the chunk's rows that are not printable ASCII. Both threads add to it. */
    final AtomicReference<TextReferences.Held> references = new AtomicReference<>(TextReferences.Held.UNREAD);

    /** Whether a statement has touched the table since the request. */
    boolean overtaken;

    /** The last transaction since the request that may have cascaded to the table. */
    long lastCascade = -1;

    ChunkJob(Chunk chunk, KnownTables.Known known, boolean cascades) {
        this.cascades = cascades;
        this.chunk = chunk;
        this.known = known;
    }

    /** The last key of the previous chunk, as the server stores it. This chunk starts after it. */
    Optional<StoredKey> cursor() {
        return chunk.after().flatMap(key -> StoredKey.find(key, known.cursors()));
    }

    void holds(List<String> others) {
        if (!others.isEmpty()) {
            references.updateAndGet(held -> held.with(others));
        }
    }

    boolean hasCascades() {
        return cascades;
    }
}
