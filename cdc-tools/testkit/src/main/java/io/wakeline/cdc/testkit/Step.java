package io.wakeline.cdc.testkit;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import org.jspecify.annotations.Nullable;

/** One statement of a test's transaction. */
sealed interface Step {
    record Create(TableSchema schema) implements Step {}

    /** The rows that exist get the cells of the backfill, in its schema. */
    record Alter(Row backfill) implements Step {}

    record DropPartition(TableName table, Bounds rows) implements Step {}

    record Truncate(TableName table) implements Step {}

    /** With no old key it inserts, and with no row it deletes. */
    record Write(
            TableName table, @Nullable Row oldKey, @Nullable Row row, boolean omitsLargeValues) implements Step {}
}
