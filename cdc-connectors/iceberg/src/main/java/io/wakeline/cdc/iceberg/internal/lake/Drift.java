package io.wakeline.cdc.iceberg.internal.lake;

import static java.util.Objects.requireNonNullElse;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogTable;
import io.wakeline.cdc.iceberg.internal.catalog.Stamp;
import io.wakeline.cdc.iceberg.internal.rows.RowFile;
import io.wakeline.cdc.spi.SinkContext;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableProperties;

/** Finds out whether a table still has the rows that the sink gave it. Another program's compaction and expiry leave those as they are. */
final class Drift {
    private static final String ROLLED_BACK = "its Iceberg table was rolled back";

    private Drift() {}

    /** The message for a finding. */
    static String message(TableName table, String finding, String instance) {
        return "The target has drifted from " + table + ": " + finding + ". To have the table loaded again, run: "
                + Remedies.reloadFor(instance, List.of(table));
    }

    /** Why this instance must not write to a table that exists. */
    static Optional<String> refusal(CatalogTable table, TableName source, SinkContext context) {
        Stamp stamp = table.stamp();
        String advice =
                ". Drop it, or map " + source + " into another table with " + Remedies.either("'into'", "into(...)");
        if (table.metadata().formatVersion() < 2
                || table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
            return Optional.of("Iceberg table " + table.identifier()
                    + " is encrypted or in format 1, and the sink writes neither" + advice);
        } else if (stamp.writer().isEmpty()) {
            Snapshot head = table.metadata().currentSnapshot();
            return head == null || "0".equals(head.summary().get(SnapshotSummary.TOTAL_DATA_FILES_PROP))
                    ? Optional.empty()
                    : Optional.of(
                            "Iceberg table " + table.identifier() + " has rows that Wakeline did not write" + advice);
        } else if (!stamp.writer().equals(context.key())
                && context.replacedKeys(List.of(stamp.writer())).isEmpty()) {
            context.requireNoLostKey(List.of(stamp.writer()));
            return Optional.of("Iceberg table " + table.identifier() + " is written by another instance, "
                    + stamp.writer() + advice);
        }
        return stamp.source().equals(source.toString())
                ? Optional.empty()
                : Optional.of("Iceberg table " + table.identifier() + " holds " + stamp.source() + advice);
    }

    /** What has happened to a table since the commit that the instance has recorded for it. */
    static Optional<String> find(CatalogTable table, TableState state) throws IOException {
        if (state.eventsOnly) {
            return Optional.empty();
        } else if (state.lostCommit != null) {
            return Optional.of(state.lostCommit);
        } else if (state.movedBack) {
            return Optional.of("the instance was reset to a position whose changes the table has already");
        } else if (!table.exists()) {
            return state.commit.isEmpty() ? Optional.empty() : Optional.of("its Iceberg table was dropped");
        } else if (!table.stamp().commit().equals(state.commit)) {
            return Optional.of(
                    "its Iceberg table is not at the instance's last commit, as after it was created again or the catalog was restored");
        }
        return findInSnapshots(table);
    }

    /** Walks back from the current snapshot to the sink's last one. */
    private static Optional<String> findInSnapshots(CatalogTable table) throws IOException {
        Stamp stamp = table.stamp();
        Snapshot head = table.metadata().currentSnapshot();
        for (long id = head == null ? 0 : head.snapshotId(); id != stamp.snapshot(); ) {
            Snapshot snapshot = table.metadata().snapshot(id);
            if (id == 0 || (snapshot != null && snapshot.sequenceNumber() < stamp.sequence())) {
                return Optional.of(ROLLED_BACK);
            } else if (snapshot == null) {
                return findByCount(table);
            } else if (changesRows(snapshot)) {
                return Optional.of("another program has changed its Iceberg table, in snapshot " + id);
            }
            id = requireNonNullElse(snapshot.parentId(), 0L);
        }
        return Optional.empty();
    }

    private static boolean changesRows(Snapshot snapshot) {
        return !DataOperations.REPLACE.equals(snapshot.operation())
                && Stream.of(
                                SnapshotSummary.ADDED_FILES_PROP,
                                SnapshotSummary.DELETED_FILES_PROP,
                                SnapshotSummary.ADDED_DELETE_FILES_PROP)
                        .anyMatch(count ->
                                !snapshot.summary().getOrDefault(count, "0").equals("0"));
    }

    /** Once the snapshots in between have expired, only the number of rows is left to go by. */
    private static Optional<String> findByCount(CatalogTable table) throws IOException {
        List<RowFile> files =
                table.files().stream().map(task -> RowFile.of(table, task)).toList();
        return files.stream().allMatch(RowFile::isReadable)
                        && files.stream().mapToLong(RowFile::liveRows).sum()
                                == table.stamp().rows()
                ? Optional.empty()
                : Optional.of(
                        "another program has changed its Iceberg table, and the snapshot that did so has expired");
    }
}
