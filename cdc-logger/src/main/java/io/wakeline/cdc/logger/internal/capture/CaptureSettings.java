package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.load.LoadSettings;
import io.wakeline.cdc.spi.ChangeSource;
import java.util.List;

/** What a logger captures, and from where. */
public record CaptureSettings(
        ChangeSource source,
        List<CaptureRegistration> registrations,
        List<TablePattern> excludes,
        GroupDefinitions groups,
        boolean initialLoad,
        LoadSettings loads) {}
