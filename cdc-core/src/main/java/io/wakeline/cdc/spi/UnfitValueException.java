package io.wakeline.cdc.spi;

import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;

/** A target cannot hold a value exactly. The message says where it is and how to go on, and does not show it. */
public final class UnfitValueException extends ChangeRefusedException {
    /** For a value that the target could hold as text. */
    public UnfitValueException(String target, Column column, LogEntry entry) {
        this(
                target,
                column,
                entry,
                "Map that column as text: " + Remedies.mapAsText(entry.table(), column.name())
                        + ". A replica that has the table then needs it reloaded");
    }

    /** Makes the message from the target, the column, the position and the remedy. It never shows the value. */
    public UnfitValueException(String target, Column column, LogEntry entry, String remedy) {
        super(
                entry,
                target + " cannot hold the value of column " + column.name() + " (" + column.type() + ") of "
                        + entry.table() + " at position " + entry.position() + ". " + remedy,
                null);
    }
}
