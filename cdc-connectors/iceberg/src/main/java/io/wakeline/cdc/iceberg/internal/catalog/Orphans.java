package io.wakeline.cdc.iceberg.internal.catalog;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Removes the files that the sink wrote and no snapshot has, as a crash or a lost race leaves them. */
final class Orphans {
    private Orphans() {}

    /** Reading all manifests is slow, so it does nothing unless a file from after {@code since} is in doubt. */
    static void remove(TableMetadata table, FileIO io, Writer writer, Collection<String> needed, long since)
            throws IOException {
        if (!(io instanceof SupportsPrefixOperations listing)) {
            return;
        }
        Map<String, String> inDoubt = new HashMap<>();
        for (FileInfo file : listing.listPrefix(table.location() + "/")) {
            if (OwnFile.at(file.location(), table)
                    .filter(own -> own.epoch() <= writer.epoch())
                    .isPresent()) {
                inDoubt.put(OwnFile.nameOf(file.location()), file.location());
            }
        }
        Consumer<String> keep = location -> inDoubt.remove(OwnFile.nameOf(location));
        needed.forEach(keep);
        Set<String> read = new HashSet<>();
        for (Snapshot snapshot : Lists.reverse(table.snapshots())) {
            if (inDoubt.values().stream()
                    .noneMatch(location ->
                            OwnFile.at(location, table).orElseThrow().writtenAt() >= since)) {
                return;
            }
            keep.accept(snapshot.manifestListLocation());
            for (ManifestFile manifest : snapshot.allManifests(io)) {
                if (read.add(manifest.path())) {
                    keep.accept(manifest.path());
                    try (ManifestReader<? extends ContentFile<?>> files = manifest.content() == ManifestContent.DATA
                            ? ManifestFiles.read(manifest, io, table.specsById())
                            : ManifestFiles.readDeleteManifest(manifest, io, table.specsById())) {
                        files.select(List.of(DataFile.FILE_PATH.name())).forEach(file -> keep.accept(file.location()));
                    }
                }
            }
        }
        inDoubt.values().forEach(io::deleteFile);
    }
}
