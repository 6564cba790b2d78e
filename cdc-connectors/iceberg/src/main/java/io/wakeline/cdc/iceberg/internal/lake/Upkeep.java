package io.wakeline.cdc.iceberg.internal.lake;

import static java.util.Objects.requireNonNullElse;

import io.wakeline.cdc.iceberg.internal.catalog.OwnFile;
import io.wakeline.cdc.iceberg.internal.rows.Compaction;
import io.wakeline.cdc.iceberg.internal.rows.RowFile;
import io.wakeline.cdc.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.TableMetadata;

/** Compacts tables between two commits. The sink then knows where the rows have moved, and cannot conflict with itself. */
final class Upkeep {
    /** What is left after this long waits for the next commit. */
    private static final Duration TIME_PER_COMMIT = Duration.ofSeconds(10);

    private static final Duration IDLE_INTERVAL = Duration.ofHours(1);

    private final LakeSettings settings;
    private final Deadline deadline = Deadline.after(TIME_PER_COMMIT);
    private final long now = System.currentTimeMillis();

    Upkeep(LakeSettings settings) {
        this.settings = settings;
    }

    /** Whether a table that has not changed has its turn now. */
    boolean isDue(TableState state) {
        return state.upkeepAt != null && state.upkeepAt <= now && !deadline.passed();
    }

    /** Also notes in the table's state when it is due again. */
    void compact(LakeTable table) throws IOException {
        TableState state = table.state();
        if (deadline.passed()) {
            state.upkeepAt = Math.min(requireNonNullElse(state.upkeepAt, now), now);
            return;
        } else if (!table.isSound() || table.inCatalog().metadata().currentSnapshot() == null) {
            state.upkeepAt = null;
            return;
        }
        state.upkeepAt = now
                + Collections.min(List.of(IDLE_INTERVAL, settings.retention().age(), settings.eraseWithin()))
                        .toMillis();
        TableMetadata metadata = table.inCatalog().metadata();
        state.snapshot = metadata.currentSnapshot().snapshotId();
        long eraseAt = requireNonNullElse(state.deletedSince, now)
                + settings.eraseWithin().toMillis();
        // Files from after that time can only have later deletes. They wait for the next round, so that this one ends.
        Predicate<RowFile> mustErase = file -> eraseAt <= now
                && OwnFile.at(file.location(), metadata)
                        .filter(own -> own.writtenAt() > eraseAt)
                        .isEmpty();
        if (!rewriteAll(table, mustErase)) {
            state.deletedSince = requireNonNullElse(state.deletedSince, now);
            state.upkeepAt = now;
        } else if (table.inCatalog().files().stream()
                .anyMatch(task -> !task.deletes().isEmpty())) {
            state.deletedSince = eraseAt <= now ? eraseAt : requireNonNullElse(state.deletedSince, now);
        } else {
            state.deletedSince = null;
            state.upkeepAt = table.inCatalog().metadata().snapshots().size() > 1 ? state.upkeepAt : null;
        }
    }

    /** Returns false if work is left. */
    private boolean rewriteAll(LakeTable table, Predicate<RowFile> mustErase) throws IOException {
        Compaction compaction = new Compaction(table.visible(), table.inCatalog());
        for (List<RowFile> files = compaction.nextFiles(mustErase);
                !files.isEmpty();
                files = compaction.nextFiles(mustErase)) {
            if (deadline.passed()) {
                return false;
            }
            compaction.rewrite(files);
            if (!table.commitCompaction() || !table.isSound()) {
                return false;
            }
        }
        return true;
    }
}
