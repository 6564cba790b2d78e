package io.wakeline.cdc.logger.internal.load;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.TableName;
import java.util.List;
import java.util.Set;

/**
 * One way to deliver tables' rows: in chunks from the source, whole from the source, or from the row store. For the
 * capture thread.
 */
interface Loads {
    /** Called after each survey, with the tables that need rows from the source and can be loaded. */
    default void plan(Set<TableName> wanted) {}

    /** Does any load work that is due. Called between transactions. */
    default void advance() {}

    boolean isOutstanding();

    /** Whether a load is blocked in a way that a new survey may resolve. */
    default boolean isBlocked() {
        return false;
    }

    List<LoadStatus> status();
}
