package io.wakeline.cdc.spi.file;

import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Who may read a file sink's finished files, and list their folders. Only the owner may ever write them. */
public enum Readers {
    OWNER("rw-------", "rwx------"),
    /** The owner and the files' group. To choose the group, set it on the sink's folder along with the setgid bit. */
    GROUP("rw-r-----", "rwxr-x---"),
    EVERYONE("rw-r--r--", "rwxr-xr-x");

    private final String ofFiles;
    private final String ofFolders;

    Readers(String ofFiles, String ofFolders) {
        this.ofFiles = ofFiles;
        this.ofFolders = ofFolders;
    }

    /**
     * Adds these readers' permissions. Skips a path that already has them, because setting permissions would clear a
     * folder's setgid bit.
     */
    void grantAccess(Path path) throws IOException {
        if (this != OWNER) {
            Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(path);
            if (permissions.addAll(PosixFilePermissions.fromString(Files.isDirectory(path) ? ofFolders : ofFiles))) {
                Files.setPosixFilePermissions(path, permissions);
            }
        }
    }

    /** Creates a folder and its missing parents, for these readers. */
    void create(Path folder) throws IOException {
        List<Path> missing = Stream.iterate(folder.toAbsolutePath(), Files::notExists, Path::getParent)
                .toList();
        DurableFiles.createDirectories(folder);
        for (Path each : missing) {
            grantAccess(each);
        }
    }
}
