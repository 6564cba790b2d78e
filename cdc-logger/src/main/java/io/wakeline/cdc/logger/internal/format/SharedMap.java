package io.wakeline.cdc.logger.internal.format;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map that shares almost all of itself with the one that it was made from. So changing one of 10,000
 * entries is cheap, and so is finding what has changed since an earlier version. Nothing is ever removed.
 */
public final class SharedMap<K extends Comparable<K>, V> {
    private static final int BUCKETS = 256;

    private final List<Map<K, V>> buckets;
    private @Nullable List<V> values;

    private SharedMap(List<Map<K, V>> buckets) {
        this.buckets = buckets;
    }

    public static <K extends Comparable<K>, V> SharedMap<K, V> empty() {
        return new SharedMap<K, V>(Collections.nCopies(BUCKETS, Map.of()));
    }

    public @Nullable V get(K key) {
        return buckets.get(bucketOf(key)).get(key);
    }

    public SharedMap<K, V> with(Map<K, V> entries) {
        if (entries.isEmpty()) {
            return this;
        }
        List<Map<K, V>> changed = new ArrayList<>(buckets);
        BitSet copied = new BitSet();
        entries.forEach((key, value) -> {
            int bucket = bucketOf(key);
            if (!copied.get(bucket)) {
                copied.set(bucket);
                changed.set(bucket, new HashMap<>(changed.get(bucket)));
            }
            changed.get(bucket).put(key, value);
        });
        return new SharedMap<>(changed);
    }

    /** The entries that were put since an earlier version of this map, in the order of their keys. */
    @SuppressWarnings("ReferenceEquality") // What was not put again is the same object.
    public Map<K, V> since(SharedMap<K, V> earlier) {
        Map<K, V> changed = new TreeMap<>();
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            Map<K, V> before = earlier.buckets.get(bucket);
            if (buckets.get(bucket) != before) {
                changed.putAll(Maps.filterEntries(
                        buckets.get(bucket), entry -> entry.getValue() != before.get(entry.getKey())));
            }
        }
        return changed;
    }

    public Map<K, V> toMap() {
        return since(empty());
    }

    /** In the order of their keys, and the same list each time. */
    public synchronized List<V> values() {
        if (values == null) {
            values = List.copyOf(toMap().values());
        }
        return values;
    }

    private static int bucketOf(Object key) {
        return (key.hashCode() * 0x9E3779B9) >>> 24;
    }
}
