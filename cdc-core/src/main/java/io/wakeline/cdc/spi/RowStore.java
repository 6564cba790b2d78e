package io.wakeline.cdc.spi;

import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map of bytes on disk, where the logger keeps the rows of the tables that are registered with whole rows.
 * Keys sort as unsigned bytes. Used by one thread only.
 *
 * <p>Writes are visible to reads immediately, but durable only once committed. After a crash or a power cut, the store
 * is as it was at its last commit. Memory use must not grow with the amount of data, committed or not.
 */
public interface RowStore extends AutoCloseable {
    /** Returns the key's value, or null if there is no such key. */
    byte @Nullable [] get(byte[] key);

    /** Adds the key, or replaces its value. The caller does not change either array afterwards. */
    void put(byte[] key, byte[] value);

    /** Removes the key. Does nothing if there is no such key. */
    void remove(byte[] key);

    /** Removes the keys from {@code from} (inclusive) to {@code to} (exclusive). */
    void remove(byte[] from, byte[] to);

    /**
     * Visits the entries from {@code from} (inclusive) to {@code to} (exclusive) in key order, until the visitor
     * returns false. The visitor does not write to the store.
     */
    void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor);

    /** Makes all writes durable before returning. */
    void commit();

    /** Discards all writes since the last commit. */
    void rollback();

    /** Closes the store without committing. */
    @Override
    void close();
}
