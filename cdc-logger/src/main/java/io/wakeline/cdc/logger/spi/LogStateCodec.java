package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.internal.format.Catalog;
import java.nio.file.Path;

/** Carries the part of a {@link LogState} that rarely changes to another machine. It holds no state of the source. */
public final class LogStateCodec {
    private LogStateCodec() {}

    public static byte[] encodeCatalog(LogState state) {
        return Catalog.empty()
                .withEpochs(state.epochs())
                .withGroups(state.groups())
                .withTables(state.tables())
                .withSourceIdentity(state.sourceIdentity())
                .encode(state.id(), 0);
    }

    public static LogState decode(LogId id, long commit, long lastTransaction, byte[] catalog) {
        Catalog decoded = Catalog.decode(catalog, id, 0, Path.of("catalog"));
        return new LogState(
                id,
                commit,
                lastTransaction,
                decoded.epochs(),
                decoded.tables(),
                decoded.groups(),
                decoded.sourceIdentity());
    }
}
