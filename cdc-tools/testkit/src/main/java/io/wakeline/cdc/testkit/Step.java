package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import org.jspecify.annotations.Nullable;

/** One statement of a test's transaction. */
sealed interface Step {
    record Create(TableSchema schema) implements Step {}

    /** Changes the table to the backfill's schema, and sets the backfill's cells in existing rows. */
    record Alter(Row backfill) implements Step {}

    record DropPartition(TableName table, Bounds rows) implements Step {}

    record Truncate(TableName table) implements Step {}

    /** An insert if there is no old key, a delete if there is no row, and otherwise an update. */
    record Write(
            TableName table, @Nullable Row oldKey, @Nullable Row row, boolean omitsLargeValues) implements Step {}
}
