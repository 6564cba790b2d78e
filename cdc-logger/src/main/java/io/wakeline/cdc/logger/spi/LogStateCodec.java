package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.LogState;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.TableLoad;
import io.wakeline.cdc.logger.TableState;
import io.wakeline.cdc.logger.internal.format.Catalog;
import io.wakeline.cdc.logger.internal.format.CatalogCodec;
import java.time.Instant;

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
                .withSource(state.sourceIdentity(), state.sourceName());
        return CatalogCodec.encode(Catalog.empty(), catalog, state.id(), 0);
    }

    public static LogState decode(LogId id, long commit, long lastTransaction, Instant newest, byte[] catalog) {
        return CatalogCodec.decode(Catalog.empty(), catalog, id, 0, "The listener's catalog", 0)
                .stateAt(id, commit, lastTransaction, newest);
    }

    /** Or the whole catalog would travel again for each chunk. */
    private static LoggedTable withoutProgress(LoggedTable table) {
        LoggedTable plain =
                table.with(table.loads().withFromStore(table.loads().fromStore().map(LogStateCodec::atStart)));
        return table.load()
                .map(load -> plain.with(new TableState.Loading(atStart(load))))
                .orElse(plain);
    }

    private static TableLoad atStart(TableLoad load) {
        return TableLoad.of(load.cause(), load.reason(), load.bounds(), load.audience(), load.returning());
    }
}
