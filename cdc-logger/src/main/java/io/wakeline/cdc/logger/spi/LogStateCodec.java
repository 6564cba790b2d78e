package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.TableLoad;
import io.wakeline.cdc.logger.TableState;
import io.wakeline.cdc.logger.internal.format.Catalog;
import io.wakeline.cdc.logger.internal.format.CatalogCodec;

/** Carries the part of a {@link LogState} that rarely changes to another machine. It holds no state of the source. */
public final class LogStateCodec {
    private LogStateCodec() {}

    public static byte[] encodeCatalog(LogState state) {
        Catalog catalog = Catalog.empty()
                .withEpochs(state.epochs())
                .withGroups(state.groups())
                .withTables(state.tables().stream()
                        .map(LogStateCodec::withoutProgress)
                        .toList())
                .withSourceIdentity(state.sourceIdentity());
        return CatalogCodec.encode(Catalog.empty(), catalog, state.id(), 0);
    }

    public static LogState decode(LogId id, long commit, long lastTransaction, byte[] catalog) {
        return CatalogCodec.decode(Catalog.empty(), catalog, id, 0, "The listener's catalog", 0)
                .stateAt(id, commit, lastTransaction);
    }

    /** Or the whole catalog would travel again for each chunk. */
    private static LoggedTable withoutProgress(LoggedTable table) {
        return table.load()
                .map(load -> table.with(new TableState.Loading(
                        TableLoad.of(load.cause(), load.reason(), load.bounds(), load.audience(), load.returning()))))
                .orElse(table);
    }
}
