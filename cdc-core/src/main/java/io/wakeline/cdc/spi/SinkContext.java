package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogId;
import java.nio.file.Path;

/**
 * Whose changes a sink is about to get.
 *
 * @param directory the instance's own folder, where a sink may keep such things as a cache of schemas
 */
public record SinkContext(LogId log, String instance, Path directory) {
    /** What a sink stores its checkpoint under, so that several pipelines can share a target. Safe as a file name. */
    public String key() {
        return log + "-" + instance;
    }
}
