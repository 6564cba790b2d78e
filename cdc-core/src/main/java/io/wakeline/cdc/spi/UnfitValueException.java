package io.wakeline.cdc.spi;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ChangeRefusedException;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.ValueKind;
import java.util.stream.Stream;

/**
 * Thrown when a target cannot hold a value exactly. The message says where the value is and how to proceed, but never
 * contains the value.
 */
public final class UnfitValueException extends ChangeRefusedException {
    /** Creates an exception whose message recommends an extraction map that works around this value. */
    public UnfitValueException(String target, Column column, LogEntry entry) {
        this(target, column, entry, mapFor(column, entry));
    }

    /** Creates an exception whose message gives the target, the column, the position and this remedy. */
    public UnfitValueException(String target, Column column, LogEntry entry, String remedy) {
        super(
                entry,
                target + " cannot hold the value of column " + column.name() + " (" + column.type() + ") of "
                        + entry.table() + " at position " + entry.position() + ". " + remedy,
                null);
    }

    private static String mapFor(Column column, LogEntry entry) {
        if (column.type().kind() == ValueKind.TEXT) {
            return "Correct that value at the source and load the table again, or leave the column out: "
                    + Remedies.mapWithout(entry.table(), column.name());
        }
        boolean zeroDate = entry instanceof Change change
                && !entry.schema().key().contains(column.name())
                && Stream.of(change.before(), change.after())
                        .flatMap(row -> row.find(column).stream())
                        .anyMatch(ColumnType::isZeroDate);
        return zeroDate
                ? "It is a zero date. To deliver NULL in place of zero dates, add "
                        + Remedies.mapZeroDatesAsNull(entry.table())
                : "Map that column as text: " + Remedies.mapAsText(entry.table(), column.name())
                        + ". If a replica already has the table, reload the table afterwards";
    }
}
