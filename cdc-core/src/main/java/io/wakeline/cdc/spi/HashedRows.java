package io.wakeline.cdc.spi;

import java.util.BitSet;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A table whose server hashes the rows itself, so that a comparison has to read only the rows that may differ. Rows are
 * grouped into buckets by their hash.
 *
 * @param <R> a row, as {@link #scan} gives it
 */
public interface HashedRows<R> {
    /** How many buckets there are. */
    int BUCKETS = 1 << 14;

    /** The rows of one bucket: how many there are, and the sum of their hashes. */
    record Bucket(long rows, long sum) {}

    /**
     * Returns the name of the hashing method. Buckets from two databases are comparable only if their methods are
     * equal.
     */
    String method();

    /** Reads the table and returns the non-empty buckets, keyed by bucket number. */
    Map<Integer, Bucket> buckets();

    /** Passes the rows that are currently in these buckets to the consumer. */
    void scan(BitSet buckets, Consumer<R> rows);
}
