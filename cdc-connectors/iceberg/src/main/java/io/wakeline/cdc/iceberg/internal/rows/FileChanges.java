package io.wakeline.cdc.iceberg.internal.rows;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.DeleteFileSet;

/**
 * What a commit adds to a table's snapshot and removes from it.
 *
 * @param rowCount how many rows the table has afterwards
 */
public record FileChanges(
        List<DataFile> addedData,
        List<DeleteFile> addedDeletes,
        List<DataFile> removedData,
        Set<DeleteFile> removedDeletes,
        long rowCount) {
    /**
     * Compares the rows with the snapshot's files, and writes the delete files. A data file gets one delete file with all its deleted
     * positions, in place of those that it had. A second deletion vector for one data file would commit, and then break every scan.
     */
    public static FileChanges write(TableRows rows, List<FileScanTask> snapshot, Storage storage, TableMetadata table)
            throws IOException {
        Map<String, RowFile> files =
                Maps.uniqueIndex(Iterables.filter(rows.finishedFiles(), file -> !file.isEmptied()), RowFile::location);
        List<DataFile> removedData = new ArrayList<>();
        Set<DeleteFile> removedDeletes = DeleteFileSet.create();
        Set<DeleteFile> keptDeletes = DeleteFileSet.create();
        for (FileScanTask task : snapshot) {
            RowFile file = files.get(task.file().location());
            if (file == null) {
                removedData.add(task.file());
            }
            (file != null && file.newDeletes().isEmpty() ? keptDeletes : removedDeletes).addAll(task.deletes());
        }
        removedDeletes.removeAll(keptDeletes);
        List<DeleteFile> addedDeletes = new ArrayList<>();
        for (RowFile file :
                Iterables.filter(files.values(), each -> !each.newDeletes().isEmpty())) {
            PartitionSpec spec = table.spec(file.description().specId());
            addedDeletes.add(
                    table.formatVersion() >= 3
                            ? writeVector(file, spec, storage)
                            : writePositionFile(file, spec, storage));
        }
        return new FileChanges(
                files.values().stream()
                        .filter(file -> !file.isPublished())
                        .map(RowFile::description)
                        .toList(),
                addedDeletes,
                removedData,
                removedDeletes,
                files.values().stream()
                        .filter(RowFile::isReadable)
                        .mapToLong(RowFile::liveRows)
                        .sum());
    }

    /**
     * Each vector gets a Puffin file of its own. When a replaced vector expires, Iceberg 1.12 deletes its whole file, even if that has other
     * vectors which the current snapshot needs.
     */
    @SuppressWarnings(
            "deprecation") // The other constructor names the file itself, and the sink knows its orphans by their
    // names.
    private static DeleteFile writeVector(RowFile file, PartitionSpec spec, Storage storage) throws IOException {
        BaseDVFileWriter writer = new BaseDVFileWriter(() -> storage.newFile("puffin"), location -> null);
        StructLike partition = file.description().partition();
        try (writer) {
            file.allDeletes().forEach((int position) -> writer.delete(file.location(), position, spec, partition));
        }
        return writer.result().deleteFiles().get(0);
    }

    private static DeleteFile writePositionFile(RowFile file, PartitionSpec spec, Storage storage) throws IOException {
        PositionDeleteWriter<Void> writer = Parquet.writeDeletes(storage.newFile("deletes.parquet"))
                .set(TableProperties.PARQUET_COMPRESSION, "zstd")
                .setAll(storage.properties())
                .metricsConfig(MetricsConfig.forPositionDelete())
                .withSpec(spec)
                .withPartition(file.description().partition())
                .buildPositionWriter();
        PositionDelete<Void> delete = PositionDelete.create();
        try (writer) {
            file.allDeletes().forEach((int position) -> writer.write(delete.set(file.location(), position)));
        }
        return writer.toDeleteFile();
    }
}
