package io.wakeline.cdc.iceberg.internal.lake;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.iceberg.internal.catalog.CatalogSettings;
import io.wakeline.cdc.iceberg.internal.catalog.Retention;
import io.wakeline.cdc.iceberg.internal.schema.Partitioning;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * What the user has chosen.
 *
 * @param tableProperties for each table that the sink creates, the format version among them
 * @param eraseWithin how long a deleted row may stay in a data file of the current snapshot
 */
public record LakeSettings(
        CatalogSettings catalog,
        Map<String, String> tableProperties,
        Map<TablePattern, Partitioning> partitions,
        Retention retention,
        Duration eraseWithin) {
    /** The first pattern that matches decides. Empty if the table keeps the partition spec that it has. */
    Optional<Partitioning> partitioningOf(TableName table) {
        return partitions.entrySet().stream()
                .filter(entry -> entry.getKey().matches(table))
                .map(Map.Entry::getValue)
                .findFirst();
    }
}
