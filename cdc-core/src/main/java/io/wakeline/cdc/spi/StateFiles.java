package io.wakeline.cdc.spi;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.io.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Keeps each entry in the file that its key names. */
record StateFiles(Path folder) implements InstanceState {
    @Override
    public Optional<byte[]> get(String key) {
        try {
            return Optional.of(Files.readAllBytes(folder.resolve(key)));
        } catch (NoSuchFileException none) {
            return Optional.empty();
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + folder.resolve(key), failure);
        }
    }

    @Override
    public void put(String key, byte[] value) {
        Path file = folder.resolve(key);
        try {
            if (key.contains("/")) {
                DurableFiles.createDirectories(requireNonNull(file.getParent()));
            }
            DurableFiles.replace(file, value);
        } catch (IOException failure) {
            throw WakelineException.cannot("write " + file, failure);
        }
    }

    @Override
    public void remove(String key) {
        Path file = folder.resolve(key);
        try {
            if (Files.deleteIfExists(file)) {
                // Or a power cut could bring it back after a later commit.
                DurableFiles.syncDirectory(requireNonNull(file.getParent()));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("delete " + file, failure);
        }
    }

    @Override
    public List<String> keys(String prefix) {
        String parent = prefix.substring(0, prefix.lastIndexOf('/') + 1);
        List<String> keys = new ArrayList<>();
        try {
            for (Path file : DurableFiles.list(folder.resolve(parent))) {
                String key = parent + file.getFileName();
                if (key.startsWith(prefix) && Files.isDirectory(file)) {
                    keys.addAll(keys(key + "/"));
                } else if (key.startsWith(prefix) && !key.endsWith(".tmp")) {
                    keys.add(key);
                }
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("read " + folder.resolve(parent), failure);
        }
        return keys.stream().sorted().toList();
    }
}
