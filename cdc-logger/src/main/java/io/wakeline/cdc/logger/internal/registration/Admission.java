package io.wakeline.cdc.logger.internal.registration;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.RegisteredTable;
import io.wakeline.cdc.logger.spi.CaptureTerms;

/** How a table is captured: under which registration, and into which group. */
public record Admission(RegisteredTable registered, GroupDefinitions.Group group) {
    String registration() {
        return registered.name();
    }

    public CaptureRegistration definition() {
        return registered.definition();
    }

    public CaptureTerms terms() {
        return CaptureTerms.of(definition());
    }
}
