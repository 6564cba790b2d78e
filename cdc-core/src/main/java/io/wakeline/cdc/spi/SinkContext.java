package io.wakeline.cdc.spi;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import java.nio.file.Path;
import java.util.List;

/**
 * Whose changes a sink is about to get.
 *
 * @param directory the instance's own folder, where a sink may keep such things as a cache of schemas
 * @param source tells a target from the source itself
 */
public record SinkContext(LogId log, String instance, Path directory, Source source) {
    /** What a sink may ask about the source. */
    @FunctionalInterface
    public interface Source {
        /** Whether the database that has this {@linkplain Survey#identity identity} is the source, and this table of it is captured. */
        boolean captures(List<String> identity, TableName table);
    }

    /** With a source that no target can be, as in a test. */
    public SinkContext(LogId log, String instance, Path directory) {
        this(log, instance, directory, (identity, table) -> false);
    }
    /** What a sink stores its checkpoint under, so that several pipelines can share a target. Safe as a file name. */
    public String key() {
        return log + "-" + instance;
    }
}
