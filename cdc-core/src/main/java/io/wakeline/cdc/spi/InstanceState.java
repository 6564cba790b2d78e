package io.wakeline.cdc.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The state that an instance persists besides its position: a small map from keys to bytes. A sink's keys should look
 * like relative paths under a folder of its own, such as {@code search/mapping}.
 *
 * <p>An update becomes durable with the next commit at the latest, and possibly earlier. So after a crash the state can
 * be newer than the checkpoint, but never older.
 *
 * <p>If the pipeline has a directory, each entry is a file in the instance's folder. If it has a name instead, the
 * entries are stored in the checkpoint. The state is then empty and read-only until the sink has returned from its
 * first {@code open}.
 */
public interface InstanceState {
    /** Returns the key's value, or empty if there is no such key. */
    Optional<byte[]> get(String key);

    /** Adds or replaces an entry. */
    void put(String key, byte[] value);

    /** Removes an entry. Does nothing if there is no such key. */
    void remove(String key);

    /** Returns the keys that start with the prefix, sorted. */
    List<String> keys(String prefix);

    /** Returns the state that is stored in this instance folder. */
    static InstanceState in(Path folder) {
        return new StateFiles(folder);
    }
}
