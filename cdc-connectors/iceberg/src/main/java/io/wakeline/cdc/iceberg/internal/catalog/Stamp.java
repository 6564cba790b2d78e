package io.wakeline.cdc.iceberg.internal.catalog;

import java.util.Map;
import org.apache.iceberg.TableMetadata;

/**
 * The table properties that each of the sink's commits sets. Unlike a snapshot's summary, they outlast expiry and rollbacks.
 *
 * @param writer the key of the instance that owns the table; empty if none does
 * @param source the table's name before it was made safe for the catalog
 * @param commit the id of the instance's last commit that changed the table; empty if there was none
 * @param snapshot the last snapshot that the sink made, which may be a compaction; 0 if there was none
 * @param sequence that snapshot's sequence number
 * @param rows how many rows that snapshot has
 */
public record Stamp(String writer, String source, long epoch, String commit, long snapshot, long sequence, long rows) {
    static Stamp of(TableMetadata table) {
        return new Stamp(
                table.property("wakeline.writer", ""),
                table.property("wakeline.table", ""),
                table.propertyAsLong("wakeline.epoch", 0),
                table.property("wakeline.commit", ""),
                table.propertyAsLong("wakeline.snapshot", 0),
                table.propertyAsLong("wakeline.sequence", 0),
                table.propertyAsLong("wakeline.rows", 0));
    }

    Map<String, String> toProperties() {
        return Map.of(
                "wakeline.writer", writer,
                "wakeline.table", source,
                "wakeline.epoch", String.valueOf(epoch),
                "wakeline.commit", commit,
                "wakeline.snapshot", String.valueOf(snapshot),
                "wakeline.sequence", String.valueOf(sequence),
                "wakeline.rows", String.valueOf(rows));
    }
}
