package io.wakeline.cdc.logger.spi;

/** The location of a frame within a group: a segment number, and a byte offset in that segment. */
public record FramePlace(long segment, long offset) {}
