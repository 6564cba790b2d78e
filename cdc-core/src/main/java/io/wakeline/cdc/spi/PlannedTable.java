package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableSchema;

/**
 * A table that will be delivered to a sink.
 *
 * @param withLoad true if the table's existing rows are delivered first, false if only its changes are
 */
public record PlannedTable(TableSchema schema, boolean withLoad) {}
