package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogId;

/**
 * The resources that a source keeps for one log, such as a replication slot.
 *
 * @param inUse whether a process is reading the stream
 * @param description the stream's name, what it costs the source, and how to drop it manually
 */
public record SourceStream(LogId log, boolean inUse, String description) {}
