package io.wakeline.cdc.logger;

import io.wakeline.cdc.GapException;
import io.wakeline.cdc.logger.spi.LoggedGroup;

/** Thrown when a reader asks for changes that retention has already deleted. */
public final class HistoryDeletedException extends GapException {
    /** Creates the exception for a reader that needs deleted changes of this group. */
    public HistoryDeletedException(LoggedGroup group) {
        super("Retention has deleted the changes of group " + group.name() + " up to transaction "
                + group.deletedThrough()
                + ", so they can no longer be read. Give a consumer a name to make retention keep its unread changes");
    }
}
