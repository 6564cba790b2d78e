package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.spi.ChangeSource;
import java.util.List;

/** What a logger captures, and from where. */
public record CaptureSettings(
        ChangeSource source,
        List<CaptureRegistration> registrations,
        List<TablePattern> excludes,
        GroupDefinitions groups,
        boolean initialLoad,
        long reloadLimit) {
    public static final long RELOAD_LIMIT = 10L << 30;
}
