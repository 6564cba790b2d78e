package io.wakeline.cdc.rowstore;

import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Buffers the latest write of each key, up to a few megabytes in total. */
final class PendingWrites {
    private static final long MAX_BYTES = 8 << 20;
    private static final int WRITE_OVERHEAD = 100;

    /** A write, or a removal if the value is null. Two writes are equal if their keys are. */
    @SuppressWarnings("ArrayRecordComponent") // Nobody changes them.
    record Write(byte[] key, byte @Nullable [] value) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Write that && Arrays.equals(key, that.key);
        }

        /** Keys that count up differ in their last bytes, where the usual factor of 31 would make many collide. */
        @Override
        public int hashCode() {
            int hash = 0;
            for (byte next : key) {
                hash = 257 * hash + (next & 0xff);
            }
            return hash;
        }
    }

    /** In the order of their first writes, which is often that of the keys. */
    private final Map<Write, Write> writes = new LinkedHashMap<>();

    private long bytes;

    @Nullable
    Write find(byte[] key) {
        return writes.get(new Write(key, null));
    }

    void add(byte[] key, byte @Nullable [] value) {
        Write write = new Write(key, value);
        writes.put(write, write);
        bytes += key.length + (value == null ? 0 : value.length) + WRITE_OVERHEAD;
    }

    boolean isFull() {
        return bytes >= MAX_BYTES;
    }

    /** Removes them all, and returns them in the order of their keys. */
    List<Write> take() {
        List<Write> all = writes.values().stream()
                .sorted(Comparator.comparing(Write::key, Arrays::compareUnsigned))
                .toList();
        writes.clear();
        bytes = 0;
        return all;
    }
}
