package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What an instance remembers besides its position, as a small map from keys to bytes. A sink's key looks like a relative path
 * with a folder of its own, such as {@code search/mapping}.
 *
 * <p>A change is durable with the next commit at the latest. It may be durable without that commit, so after a crash the state
 * can be newer than the checkpoint, but never older.
 *
 * <p>With a directory, each entry is a file in the instance's folder. With a name, the entries travel in the checkpoint. They are
 * then empty, and cannot be changed, until the sink has returned from its first {@code open}.
 */
public interface InstanceState {
    /** Empty if there is no such key. */
    Optional<byte[]> get(String key);

    /** Adds or replaces an entry. */
    void put(String key, byte[] value);

    /** Does nothing if there is no such key. */
    void remove(String key);

    /** The keys that start with a prefix, in order. */
    List<String> keys(String prefix);

    /** The entries of the instance that has this folder. */
    static InstanceState in(Path folder) {
        return new StateFiles(folder);
    }
}
