package io.wakeline.cdc.flink;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableSchema;
import java.io.Serializable;
import java.time.Instant;
import java.util.function.Consumer;

/** Turns changes into a stream's records. Each parallel reader has its own copy, on the task's thread. */
@FunctionalInterface
public interface ChangeMapper<T> extends Serializable {
    /**
     * Takes a load, an insert, an update or a delete, with whole images.
     *
     * @param time the records' timestamp: the commit time, or the latest one before it if the source's clock went back
     */
    void map(Change change, Instant time, Consumer<T> out);

    /** Says that a table has this schema from here on. Throwing fails the job. */
    default void alter(TableSchema schema) {}
}
