package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableSchema;

/**
 * A table that a sink is going to get.
 *
 * @param withLoad whether its rows come first, or only its changes
 */
public record PlannedTable(TableSchema schema, boolean withLoad) {}
