package io.wakeline.cdc.iceberg.internal.rows;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.Closer;
import io.wakeline.cdc.iceberg.internal.index.KeyTable;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What all tables of an open sink share: the index's file, the memory for Parquet writers, and the disk for rows that wait for one. */
public final class Workspace implements Closeable {
    /** Each buffers a row group. One more is in use while a spooled file is finished. */
    private static final int MAX_WRITERS = 2;

    /** Each has a few kilobytes in memory. */
    private static final int MAX_OPEN_FILES = 5000;

    private final Path folder;
    private final Set<OpenFile> open = new LinkedHashSet<>();
    private final Closer resources = Closer.create();
    private int writers;
    private @Nullable KeyTable keys;
    private @Nullable FileChannel spool;

    public Workspace(Path folder) {
        this.folder = folder;
    }

    KeyTable keys() throws IOException {
        if (keys == null) {
            keys = resources.register(new KeyTable(temporaryFile()));
        }
        return keys;
    }

    /** The file that all {@link SpooledRows} append to. */
    FileChannel spool() throws IOException {
        if (spool == null) {
            spool = resources.register(temporaryFile());
        }
        return spool;
    }

    void opened(OpenFile file) throws IOException {
        if (open.size() == MAX_OPEN_FILES) {
            open.iterator().next().finish();
        }
        open.add(file);
    }

    /** Whether a file may keep a Parquet writer until it is finished. */
    boolean takeWriter() {
        boolean free = writers < MAX_WRITERS;
        writers += free ? 1 : 0;
        return free;
    }

    void finished(OpenFile file, boolean hadWriter) throws IOException {
        writers -= hadWriter ? 1 : 0;
        open.remove(file);
        if (open.isEmpty() && spool != null) {
            spool.truncate(0);
        }
    }

    @Override
    public void close() throws IOException {
        open.forEach(file -> resources.register(file::abandon));
        resources.close();
    }

    private FileChannel temporaryFile() throws IOException {
        DurableFiles.createDirectories(folder);
        return FileChannel.open(Files.createTempFile(folder, "iceberg", null), READ, WRITE, DELETE_ON_CLOSE);
    }
}
