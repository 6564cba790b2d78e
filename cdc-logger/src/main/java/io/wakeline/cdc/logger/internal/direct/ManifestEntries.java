package io.wakeline.cdc.logger.internal.direct;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.format.ManifestCodec;
import io.wakeline.cdc.spi.StateEntries;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A manifest as a checkpoint's state: one record of {@link ManifestCodec} for each table, one for each part of the
 * source's state, and one for the rest. It remembers the last manifest, so encoding the next costs only what has
 * changed.
 */
final class ManifestEntries {
    private static final String REST = "manifest";

    private final LogId log;
    private Manifest last = Manifest.empty();
    private StateEntries entries = StateEntries.EMPTY;

    ManifestEntries(LogId log) {
        this.log = log;
    }

    Manifest decode(StateEntries stored) {
        last = Manifest.empty();
        for (String key : stored.keys()) {
            last = ManifestCodec.decode(last, stored.get(key).orElseThrow(), log, 0, "The checkpoint", 0);
        }
        entries = stored;
        return last;
    }

    @SuppressWarnings("ReferenceEquality") // Only a shortcut.
    StateEntries encode(Manifest manifest) {
        if (manifest != last) {
            Map<String, Optional<byte[]>> changes = new HashMap<>();
            // A consumer may commit an earlier point, which lacks what was added since.
            last.tables()
                    .since(manifest.tables())
                    .keySet()
                    .forEach(name -> changes.put("table " + name, Optional.empty()));
            last.sourceParts()
                    .since(manifest.sourceParts())
                    .keySet()
                    .forEach(name -> changes.put("part " + name, Optional.empty()));
            manifest.tables()
                    .since(last.tables())
                    .forEach((name, table) ->
                            changes.put("table " + name, record(Manifest.empty().withTables(List.of(table)))));
            manifest.sourceParts()
                    .since(last.sourceParts())
                    .forEach((name, part) ->
                            changes.put("part " + name, record(Manifest.empty().withSourceParts(Map.of(name, part)))));
            changes.put(REST, record(manifest.withoutTablesAndParts()));
            entries = entries.with(changes);
            last = manifest;
        }
        return entries;
    }

    private Optional<byte[]> record(Manifest piece) {
        return Optional.of(ManifestCodec.encode(Manifest.empty(), piece, log, 0));
    }
}
