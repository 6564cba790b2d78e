package io.wakeline.cdc.iceberg.internal.rows;

import com.google.common.collect.Iterables;
import com.google.common.io.Closer;
import io.wakeline.cdc.iceberg.internal.index.KeyTable;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What all tables of an open sink share: the index's file, and the memory for open data files. */
public final class Workspace implements Closeable {
    private static final long MAX_HEAP_BYTES = 64 << 20;

    private final Path folder;
    private final List<OpenFile> open = new ArrayList<>();
    private @Nullable KeyTable keys;

    public Workspace(Path folder) {
        this.folder = folder;
    }

    KeyTable keys() throws IOException {
        if (keys == null) {
            keys = new KeyTable(folder);
        }
        return keys;
    }

    /** Counts a new file against the memory, after it has made room for it. */
    void add(OpenFile file) throws IOException {
        limitMemory();
        open.add(file);
    }

    /** Finishes the largest open files while all of them together take too much memory. */
    public void limitMemory() throws IOException {
        open.removeIf(OpenFile::isFinished);
        long total = open.stream().mapToLong(OpenFile::heapBytes).sum();
        while (total > MAX_HEAP_BYTES && open.size() > 1) {
            OpenFile largest = Collections.max(open, Comparator.comparingLong(OpenFile::length));
            total -= largest.heapBytes();
            open.remove(largest);
            largest.finish();
        }
    }

    /** Files that are still open were never committed, so it deletes them. */
    @Override
    public void close() throws IOException {
        try (Closer closer = Closer.create()) {
            closer.register(keys);
            for (OpenFile each : Iterables.filter(open, each -> !each.isFinished())) {
                closer.register(() -> {
                    each.finish();
                    each.file().storage().io().deleteFile(each.file().location());
                });
            }
        }
    }
}
