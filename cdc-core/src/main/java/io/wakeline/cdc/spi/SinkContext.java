package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogId;

/** Whose changes a sink is about to get. */
public record SinkContext(LogId log, String instance) {
    /** What a sink stores its checkpoint under, so that several pipelines can share a target. Safe as a file name. */
    public String key() {
        return log + "-" + instance;
    }
}
