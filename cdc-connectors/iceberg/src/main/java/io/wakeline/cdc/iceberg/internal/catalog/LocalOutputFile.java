package io.wakeline.cdc.iceberg.internal.catalog;

import static java.util.Objects.requireNonNull;

import com.google.common.io.CountingOutputStream;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** A local file that is durable once its stream is closed, so a power cut cannot leave the catalog pointing at a file that is lost. */
record LocalOutputFile(String location, Path path) implements OutputFile {
    @Override
    public PositionOutputStream create() {
        return open(StandardOpenOption.CREATE_NEW);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
        return open(StandardOpenOption.CREATE);
    }

    @Override
    public InputFile toInputFile() {
        return org.apache.iceberg.Files.localInput(path.toFile());
    }

    private PositionOutputStream open(OpenOption creation) {
        try {
            createFolder(path.getParent());
            return new SyncingStream(Files.newOutputStream(
                    path, creation, StandardOpenOption.WRITE, StandardOpenOption.TRUNCATE_EXISTING));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** It gets the usual permissions, since the warehouse's own folder decides who may read the tables. */
    private static void createFolder(@Nullable Path folder) throws IOException {
        if (folder != null && !Files.isDirectory(folder)) {
            createFolder(folder.getParent());
            Files.createDirectories(folder);
            DurableFiles.syncDirectory(requireNonNull(folder.toAbsolutePath().getParent()));
        }
    }

    private final class SyncingStream extends PositionOutputStream {
        private final CountingOutputStream out;
        private boolean closed;

        SyncingStream(OutputStream file) {
            this.out = new CountingOutputStream(new BufferedOutputStream(file, 1 << 16));
        }

        @Override
        public long getPos() {
            return out.getCount();
        }

        @Override
        public void write(int value) throws IOException {
            out.write(value);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
        }

        @Override
        public void close() throws IOException {
            if (!closed) {
                closed = true;
                out.close();
                DurableFiles.sync(path);
                DurableFiles.syncDirectory(requireNonNull(path.toAbsolutePath().getParent()));
            }
        }
    }
}
