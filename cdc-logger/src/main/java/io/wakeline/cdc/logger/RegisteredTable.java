package io.wakeline.cdc.logger;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.TableName;

/**
 * One table's registration, as stored in the log's directory. A pattern yields one of these for each table that it has
 * matched.
 *
 * @param name the registration's name, or the table's name if the registration has none
 */
public record RegisteredTable(
        String name, TableName table, CaptureRegistration definition, CaptureRegistration.Status status) {
    /** Returns whether the table's changes are written to the log. */
    public boolean isCaptured() {
        return status == CaptureRegistration.Status.ACTIVE
                && definition.condense() == CaptureRegistration.Condense.PART;
    }

    /**
     * Returns whether the pattern matches this registration's name. An unnamed registration also matches by its table's
     * name without the schema.
     */
    public boolean isCalled(NamePattern pattern) {
        return pattern.matches(name) || (definition.name().isEmpty() && pattern.matches(table.name()));
    }
}
