package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.TableSchema;
import org.jspecify.annotations.Nullable;

/** A table's visible copy or its hidden one, during one opening of the sink. */
final class Place {
    final boolean hidden;

    /** The schema that the sink has been prepared for since the table's last notice. */
    @Nullable
    TableSchema prepared;

    /** Whether it has had no row since it was emptied, so that a load's truncate has nothing to do. */
    boolean empty;

    Place(boolean hidden) {
        this.hidden = hidden;
    }
}
