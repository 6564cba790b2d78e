package io.wakeline.cdc.logger.spi;

/** Where a frame lies among one group's segments. */
public record FramePlace(long segment, long offset) {}
