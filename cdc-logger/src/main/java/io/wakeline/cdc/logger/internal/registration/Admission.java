package io.wakeline.cdc.logger.internal.registration;

import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.RegisteredTable;
import java.util.List;

/** On what terms a table is captured: under which registration, and into which group. */
public record Admission(RegisteredTable registered, GroupDefinitions.Group group) {
    String registration() {
        return registered.name();
    }

    public List<String> columns() {
        return registered.definition().columns();
    }
}
