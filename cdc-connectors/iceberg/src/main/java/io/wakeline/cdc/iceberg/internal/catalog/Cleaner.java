package io.wakeline.cdc.iceberg.internal.catalog;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableProperties;

/** Removes the files of one table that nothing needs any more, during one opening of the sink. */
public final class Cleaner {
    /** One commit of the sink makes up to so many snapshots of a table. */
    private static final int SNAPSHOTS_PER_COMMIT = 4;

    private final CatalogTable table;
    private final Retention retention;

    /** Orphans may have been written since this time. Empty once they have been removed. */
    private OptionalLong orphansSince = OptionalLong.empty();

    private boolean hasSeenTable;

    public Cleaner(CatalogTable table, Retention retention) {
        this.table = table;
        this.retention = retention;
    }

    /** Comes before this opening's first commit to the table. A crash may have left orphans of the last commit, or of a later attempt. */
    public void noteLastCommit() {
        if (!hasSeenTable) {
            List<Snapshot> snapshots = table.metadata().snapshots();
            orphansSince = OptionalLong.of(
                    snapshots.size() < SNAPSHOTS_PER_COMMIT
                            ? 0
                            : snapshots
                                    .get(snapshots.size() - SNAPSHOTS_PER_COMMIT)
                                    .timestampMillis());
            hasSeenTable = true;
        }
    }

    /** A commit that has lost a race leaves its manifests behind. */
    public void noteConflict() {
        orphansSince = OptionalLong.of(0);
    }

    /**
     * Expires old snapshots, and removes orphans. Call it only when every file that this writer still needs is in a snapshot or among the given
     * ones.
     */
    public void clean(Collection<String> needed) throws IOException {
        if (!table.load() || !table.metadata().propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
            return;
        }
        if (retention.expire(table.asTable())) {
            orphansSince = OptionalLong.of(0);
        }
        // An earlier writer may still be about to commit its files, until this one has committed to the table.
        if (orphansSince.isPresent()
                && table.load()
                && table.stamp().epoch() == table.writer().epoch()) {
            Orphans.remove(table.metadata(), table.io(), table.writer(), needed, orphansSince.getAsLong());
            orphansSince = OptionalLong.empty();
        }
    }
}
