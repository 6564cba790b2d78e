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

/** Who may read a file sink's finished files, and look into their folders. Only the owner may ever write them. */
public enum Readers {
    OWNER("rw-------", "rwx------"),
    /** Also the files' group. To choose it, give the sink's folder that group and the setgid bit. */
    GROUP("rw-r-----", "rwxr-x---"),
    EVERYONE("rw-r--r--", "rwxr-xr-x");

    private final String ofFiles;
    private final String ofFolders;

    Readers(String ofFiles, String ofFolders) {
        this.ofFiles = ofFiles;
        this.ofFolders = ofFolders;
    }

    /** Only adds permissions, and leaves alone what has them, since setting them would clear a folder's setgid bit. */
    void admitTo(Path path) throws IOException {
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
            admitTo(each);
        }
    }
}
