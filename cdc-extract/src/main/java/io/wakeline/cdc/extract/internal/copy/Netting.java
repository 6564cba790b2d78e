package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.Change;
import java.util.List;

/** Reduces a run of changes to one table to its net effect. */
interface Netting {
    /** Returns false, without adding the change, if it must be applied after all the changes added so far. */
    boolean add(Change change);

    /** Appends deletes, then updates, then inserts, and forgets them. */
    void drainTo(List<Change> out);
}
