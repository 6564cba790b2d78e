package io.wakeline.cdc.flink;

import io.wakeline.cdc.ExtractionMap;
import java.io.Serializable;

/** Creates an {@link ExtractionMap} in each of a job's tasks, since maps are not serializable. */
@FunctionalInterface
public interface MapSupplier extends Serializable {
    /** Returns the map. Every call must return the same definition. */
    ExtractionMap get();
}
