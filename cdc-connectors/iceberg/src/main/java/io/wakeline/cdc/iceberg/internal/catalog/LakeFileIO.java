package io.wakeline.cdc.iceberg.internal.catalog;

import com.google.common.collect.FluentIterable;
import io.wakeline.cdc.ConfigurationException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.ResolvingFileIO;

/**
 * Iceberg's choice of storage by a location's scheme, but with its own code for local files. Iceberg would use Hadoop's file system for
 * those, which needs 50 MB of jars and never syncs a file.
 */
public final class LakeFileIO extends ResolvingFileIO {
    private static final long serialVersionUID = 1;

    /** Empty if the location is not a local file. */
    static Optional<Path> localPath(String location) {
        return location.startsWith("/") || location.startsWith("file:") || !location.contains("://")
                ? Optional.of(Path.of(location.replaceFirst("^file:(//)?", "")))
                : Optional.empty();
    }

    @Override
    public InputFile newInputFile(String location) {
        return localPath(location)
                .map(path -> org.apache.iceberg.Files.localInput(path.toFile()))
                .orElseGet(() -> super.newInputFile(remote(location)));
    }

    @Override
    public InputFile newInputFile(String location, long length) {
        return localPath(location).isPresent() ? newInputFile(location) : super.newInputFile(remote(location), length);
    }

    @Override
    public OutputFile newOutputFile(String location) {
        return localPath(location)
                .<OutputFile>map(path -> new LocalOutputFile(location, path))
                .orElseGet(() -> super.newOutputFile(remote(location)));
    }

    @Override
    public void deleteFile(String location) {
        deleteFiles(List.of(location));
    }

    @Override
    public void deleteFiles(Iterable<String> locations) {
        for (String location : locations) {
            Optional<Path> path = localPath(location);
            if (path.isPresent()) {
                try {
                    Files.deleteIfExists(path.get());
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            } else {
                // Iceberg deletes in bulk on a static thread pool, which is closed while the JVM shuts down.
                super.deleteFile(location);
            }
        }
    }

    /** Of local files it gives only the locations, with no size or time. */
    @Override
    public Iterable<FileInfo> listPrefix(String prefix) {
        Path folder = localPath(prefix).orElse(null);
        if (folder == null) {
            return super.listPrefix(remote(prefix));
        }
        return FluentIterable.from(com.google.common.io.Files.fileTraverser().breadthFirst(folder.toFile()))
                .filter(File::isFile)
                .transform(file -> new FileInfo(prefix + folder.relativize(file.toPath()), 0, 0));
    }

    /** Without the jars for S3, Iceberg would fall back to Hadoop and fail on some unrelated class. */
    private static String remote(String location) {
        if (location.startsWith("s3")
                && Stream.of("org/apache/iceberg/aws/s3/S3FileIO", "software/amazon/awssdk/services/s3/S3Client")
                        .anyMatch(name -> LakeFileIO.class.getResource("/" + name + ".class") == null)) {
            throw new ConfigurationException(
                    "Tables in S3 need org.apache.iceberg:iceberg-aws, and s3, sts and kms of software.amazon.awssdk. Add them as dependencies");
        }
        return location;
    }
}
