package io.wakeline.cdc.logger.spi;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
import java.util.List;
import java.util.Map;

/**
 * The parts of a registration that determine how a table is logged. When they change, the table is loaded again.
 *
 * @param columns the registration's column list; empty for all columns
 * @param masks the id of each masked column's mask, by column name
 */
public record CaptureTerms(List<String> columns, Map<String, String> masks, boolean eventsOnly) {
    /** All columns, no masks, and not events only. */
    public static final CaptureTerms PLAIN = new CaptureTerms(List.of(), Map.of(), false);

    /** Returns the terms of a registration. */
    public static CaptureTerms of(CaptureRegistration registration) {
        return new CaptureTerms(
                registration.columns(),
                ImmutableMap.copyOf(Maps.transformValues(registration.masks(), Mask::id)),
                registration.onlyEvents());
    }
}
