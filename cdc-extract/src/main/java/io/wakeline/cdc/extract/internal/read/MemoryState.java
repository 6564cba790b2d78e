package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.InstanceState;
import io.wakeline.cdc.spi.StateEntries;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The in-memory state of an instance that has no directory, between checkpoints. Thread-safe. */
public final class MemoryState implements InstanceState {
    private final String instance;
    private final NavigableSet<String> keys = new TreeSet<>();
    private final Map<String, Optional<byte[]>> changes = new HashMap<>();
    private @Nullable StateEntries entries;

    MemoryState(String instance) {
        this.instance = instance;
    }

    public synchronized boolean isLoaded() {
        return entries != null;
    }

    public synchronized void load(StateEntries stored) {
        unload();
        entries = stored;
        keys.addAll(stored.keys());
    }

    /** Discards the state, for when another process may change it. */
    public synchronized void unload() {
        entries = null;
        keys.clear();
        changes.clear();
    }

    /** Returns the same object until the state changes. */
    public synchronized StateEntries snapshot() {
        entries = loaded().with(changes);
        changes.clear();
        return entries;
    }

    @Override
    public synchronized Optional<byte[]> get(String key) {
        return keys.contains(key)
                ? Optional.ofNullable(changes.get(key))
                        .map(value -> value.map(byte[]::clone))
                        .orElseGet(() -> loaded().get(key))
                : Optional.empty();
    }

    @Override
    public synchronized void put(String key, byte[] value) {
        loaded();
        keys.add(key);
        changes.put(key, Optional.of(value.clone()));
    }

    @Override
    public synchronized void remove(String key) {
        if (keys.remove(key)) {
            changes.put(key, Optional.empty());
        }
    }

    @Override
    public synchronized List<String> keys(String prefix) {
        return List.copyOf(keys.subSet(prefix, prefix + Character.MAX_VALUE));
    }

    private StateEntries loaded() {
        if (entries == null) {
            throw new WakelineException("The state of instance " + instance
                    + " is in its checkpoint, so it cannot be changed before its sink has been opened");
        }
        return entries;
    }
}
