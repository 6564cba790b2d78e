package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogId;

/**
 * What a source keeps for one log, such as a replication slot.
 *
 * @param inUse whether anybody is reading it
 * @param description its name and what it costs, and how to drop it by hand
 */
public record SourceStream(LogId log, boolean inUse, String description) {}
