package io.wakeline.cdc.flink;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableSchema;
import java.io.Serializable;
import java.time.Instant;
import java.util.function.Consumer;

/**
 * Converts changes into the records of a Flink stream. Each parallel reader has its own copy, and calls it on the
 * task's thread.
 */
@FunctionalInterface
public interface ChangeMapper<T> extends Serializable {
    /**
     * Converts a load, an insert, an update or a delete. The change has whole row images.
     *
     * @param time the records' timestamp: the commit time or, if the source's clock went backwards, the latest commit
     *     time so far
     * @param out receives the records
     */
    void map(Change change, Instant time, Consumer<T> out);

    /** Called when a table has this schema from now on. An exception fails the job. Does nothing by default. */
    default void alter(TableSchema schema) {}
}
