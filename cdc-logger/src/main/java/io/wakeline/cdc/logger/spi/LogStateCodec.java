package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.format.ManifestCodec;
import java.time.Instant;

/**
 * Serializes the rarely changing part of a {@link LogState}, its manifest, for another machine. The source's own state
 * is not included.
 */
public final class LogStateCodec {
    private LogStateCodec() {}

    /** Encodes the state's epochs, groups, tables, and the source's name and fingerprint. */
    public static byte[] encodeManifest(LogState state) {
        Manifest manifest = Manifest.empty()
                .withEpochs(state.epochs())
                .withGroups(state.groups())
                .withTables(state.tables().stream()
                        .map(LogStateCodec::withoutProgress)
                        .toList())
                .withSource(state.sourceFingerprint(), state.sourceName());
        return ManifestCodec.encode(Manifest.empty(), manifest, state.id(), 0);
    }

    /** Rebuilds a state from the result of {@link #encodeManifest} and the values that change with each commit. */
    public static LogState decode(LogId id, long commit, long lastTransaction, Instant newest, byte[] manifest) {
        return ManifestCodec.decode(Manifest.empty(), manifest, id, 0, "The listener's manifest", 0)
                .stateAt(id, commit, lastTransaction, newest);
    }

    /** Strips the progress of loads, which would otherwise cause the whole manifest to be resent for each chunk. */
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
