package io.wakeline.cdc.iceberg.internal.rows;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** A data file, and which of its rows are deleted. It may still be open for writing, and may not be in the table yet. */
public final class RowFile {
    private final Storage storage;
    private final String location;
    private @Nullable DataFile description;
    private boolean published;
    private List<DeleteFile> deleteFiles = List.of();

    /** The positions in {@link #deleteFiles}; null until they are needed. */
    private @Nullable RoaringBitmap publishedDeletes;

    private RoaringBitmap newDeletes = new RoaringBitmap();

    /** The first position of each row group; null until they are needed. */
    private int @Nullable [] groupStarts;

    /** A file that is about to be written. */
    RowFile(Storage storage, String location) {
        this.storage = storage;
        this.location = location;
    }

    /** A file of the table's current snapshot. */
    public static RowFile of(Storage storage, FileScanTask task) {
        RowFile file = new RowFile(storage, task.file().location());
        file.foundIn(task);
        return file;
    }

    /** A finished file that is not in the table yet. */
    public static RowFile unpublished(Storage storage, DataFile description, RoaringBitmap deletes) {
        RowFile file = new RowFile(storage, description.location());
        file.description = description;
        file.newDeletes = deletes;
        return file;
    }

    Storage storage() {
        return storage;
    }

    public String location() {
        return location;
    }

    /** Iceberg's description of the file, which must be finished. */
    public DataFile description() {
        return requireNonNull(description, "The file is still open");
    }

    boolean isOpen() {
        return description == null;
    }

    public boolean isPublished() {
        return published;
    }

    /** The deleted positions that the table does not have yet. */
    public RoaringBitmap newDeletes() {
        return newDeletes;
    }

    /** All deleted positions, as a new bitmap. */
    public RoaringBitmap allDeletes() {
        return RoaringBitmap.or(publishedDeletes(), newDeletes);
    }

    public long liveRows() {
        long deleted = publishedDeletes == null && hasOneOwnDeleteFile()
                ? deleteFiles.get(0).recordCount()
                : publishedDeletes().getLongCardinality();
        return description().recordCount() - deleted - newDeletes.getLongCardinality();
    }

    /** False for a file that another program has written in another format, or has deleted from by equality. */
    public boolean isReadable() {
        return description().format() == FileFormat.PARQUET
                && deleteFiles.stream().noneMatch(file -> file.content() == FileContent.EQUALITY_DELETES);
    }

    /** Whether its last rows were deleted since the last commit. That commit then drops the file. */
    boolean isEmptied() {
        return !newDeletes.isEmpty() && liveRows() == 0;
    }

    boolean isDeleted(int position) {
        return newDeletes.contains(position) || publishedDeletes().contains(position);
    }

    void finished(DataFile written) {
        description = written;
    }

    /** Says that a snapshot with the file and its new deletes was committed. */
    void committed() {
        publishedDeletes = newDeletes.isEmpty() ? publishedDeletes : allDeletes();
        newDeletes = new RoaringBitmap();
        published = true;
    }

    /** Takes over what the table's current snapshot says of the file. */
    void foundIn(FileScanTask task) {
        description = task.file();
        deleteFiles = task.deletes();
        published = true;
        if (publishedDeletes != null
                && !(hasOneOwnDeleteFile()
                        && deleteFiles.get(0).recordCount() == publishedDeletes.getLongCardinality())) {
            publishedDeletes = null;
        }
    }

    int[] groupStarts() throws IOException {
        if (groupStarts == null) {
            groupStarts = ParquetRows.groupStartsOf(this);
        }
        return groupStarts;
    }

    /** Another program's delete file may also have positions of other data files. */
    private boolean hasOneOwnDeleteFile() {
        return deleteFiles.size() == 1 && ContentFileUtil.isFileScoped(deleteFiles.get(0));
    }

    private RoaringBitmap publishedDeletes() {
        if (publishedDeletes == null) {
            RoaringBitmap positions = new RoaringBitmap();
            if (!deleteFiles.isEmpty()) {
                new BaseDeleteLoader(storage.io()::newInputFile, MoreExecutors.newDirectExecutorService())
                        .loadPositionDeletes(deleteFiles, location)
                        .forEach(position -> positions.add(Math.toIntExact(position)));
            }
            publishedDeletes = positions;
        }
        return publishedDeletes;
    }
}
