package io.wakeline.cdc.spi;

import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map of bytes on disk, where the logger keeps the rows of the tables that are registered with whole rows. Keys
 * sort as unsigned bytes. It belongs to one thread.
 *
 * <p>Writes are seen at once, and last only if they are committed. After a crash or a power cut, the store is as it was
 * at its last commit. Its memory must not grow with what it holds, committed or not.
 */
public interface RowStore extends AutoCloseable {
    /** Null if there is no such key. */
    byte @Nullable [] get(byte[] key);

    /** Adds the key, or replaces its value. The caller does not change either array afterwards. */
    void put(byte[] key, byte[] value);

    /** Does nothing if there is no such key. */
    void remove(byte[] key);

    /** Removes the keys from the first up to, and without, the second. */
    void remove(byte[] from, byte[] to);

    /** Shows each key of such a range with its value, in order, until the visitor returns false. The visitor does not write. */
    void scan(byte[] from, byte[] to, BiPredicate<byte[], byte[]> visitor);

    /** All writes are durable when it returns. */
    void commit();

    /** Goes back to the last commit. */
    void rollback();

    /** Commits nothing. */
    @Override
    void close();
}
