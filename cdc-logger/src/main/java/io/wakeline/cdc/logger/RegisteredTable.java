package io.wakeline.cdc.logger;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.TableName;

/**
 * One table's registration, as the log's directory has it. A pattern gives one for each table that it has matched.
 *
 * @param name the registration's own name, or else the table's
 */
public record RegisteredTable(
        String name, TableName table, CaptureRegistration definition, CaptureRegistration.Status status) {
    /** Whether its changes reach the log. */
    public boolean isCaptured() {
        return status == CaptureRegistration.Status.ACTIVE
                && definition.condense() == CaptureRegistration.Condense.PART;
    }

    /** One with no name of its own also goes by its table's name without the schema. */
    public boolean isCalled(NamePattern pattern) {
        return pattern.matches(name) || (definition.name().isEmpty() && pattern.matches(table.name()));
    }
}
