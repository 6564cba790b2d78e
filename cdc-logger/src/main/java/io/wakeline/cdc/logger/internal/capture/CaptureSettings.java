package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.internal.direct.TemporarySource;
import io.wakeline.cdc.logger.internal.load.LoadSettings;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.RowStoreProvider;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** What a logger captures, and from where. */
public record CaptureSettings(
        ChangeSource source,
        List<CaptureRegistration> registrations,
        List<TablePattern> excludes,
        GroupDefinitions groups,
        boolean initialLoad,
        LoadSettings loads,
        Supplier<Optional<RowStoreProvider>> rowStore) {
    /** Whether the source's stream ends with each session. */
    public boolean isTemporary() {
        return source instanceof TemporarySource;
    }

    /** Returns an error message if the registration asks for whole rows and there is no row store. */
    public Optional<String> missingStoreProblem(CaptureRegistration registration) {
        return registration.keepsRows() && rowStore.get().isEmpty()
                ? Optional.of("The registration of " + registration.table()
                        + " has wholeRows, which needs a row store. Add the artifact io.wakeline:cdc-rowstore")
                : Optional.empty();
    }
}
