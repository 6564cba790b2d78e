package io.wakeline.cdc.logger.internal.store;

import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.internal.format.Catalog;
import io.wakeline.cdc.logger.internal.format.CommitRecord;
import io.wakeline.cdc.logger.internal.format.LogEnd;

/** A durable commit record with its catalog. */
public record Commit(CommitRecord record, Catalog catalog) {

    public LogState state() {
        return catalog.stateAt(record.log(), record.sequence(), record.end().transaction());
    }

    LogEnd.Extent extent(int group) {
        return record.end().extents().get(group);
    }

    GroupFiles files(LogDirectory directory, int group) {
        return directory.group(record.log(), group, catalog.groups().get(group));
    }
}
