package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.TableSchema;
import org.jspecify.annotations.Nullable;

/** A table's visible or hidden copy, for as long as the sink is open. */
final class Place {
    final boolean hidden;

    /** The schema that the sink has been prepared for since the table's last notice. */
    @Nullable
    TableSchema prepared;

    /** Whether no row was written since the copy was emptied, so that a load's truncate can be skipped. */
    boolean empty;

    Place(boolean hidden) {
        this.hidden = hidden;
    }
}
