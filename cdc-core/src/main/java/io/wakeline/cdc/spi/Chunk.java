package io.wakeline.cdc.spi;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;

/**
 * The next rows of a load, to be filled in by a {@link ChunkReader}. A {@link ChunkReader.Reading} makes these calls,
 * in this order:
 *
 * <pre>
 * isWanted, start, addByKey*, add*, finish
 * </pre>
 *
 * An unfinished chunk is requested again. A table without a key is read as one chunk, however large it is.
 */
public interface Chunk {
    /** The table to read. */
    TableName table();

    /** Returns the rows that the load covers: the whole table, or one partition. */
    Bounds bounds();

    /** Returns the key after which this chunk's rows begin, or empty for the first chunk of a load. */
    Optional<Row> after();

    /** Returns additional keys, at or before {@link #after}, whose rows must also be read. */
    List<Row> keys();

    /**
     * Returns the maximum number of rows to read, if the table has a key. Further rows with the same key as the last
     * row must be included too.
     */
    int limit();

    /** Returns whether to read this chunk: false if the current reading has already collected enough rows. */
    boolean isWanted();

    /**
     * Starts the chunk. Returns false if no rows should be read, for example because the load's cursor uses a different
     * order.
     *
     * @param schema the table's schema at the marker
     * @param order the order in which rows are read; empty if the table has no key
     * @param sees tests whether the transaction with a given id is visible in the snapshot. May be called from any
     *     thread
     */
    boolean start(TableSchema schema, Optional<KeyOrder> order, LongPredicate sees);

    /** Adds the row for one of the {@link #keys}. */
    void addByKey(Row row);

    /** Adds the next row. Returns false if the chunk wants no more rows; all later calls then return false too. */
    boolean add(Row row);

    /**
     * Completes the chunk.
     *
     * @param estimate estimates the total number of rows within the {@link #bounds}; called only if needed
     */
    void finish(LongSupplier estimate);

    /**
     * Abandons this attempt, so that the chunk is requested again after a pause. May be called from any thread until
     * the marker is written.
     *
     * <p>The first chunk of a load resolves every stale mark that precedes its marker. So also call this method if the
     * table may have become stale between the chunk's snapshot and its marker.
     *
     * @param reason shown in the status, for example "it is locked"
     */
    void postpone(String reason);

    /**
     * Reports the load as blocked, and retries it after a minute. Capture of the table's changes continues.
     *
     * @param finding completes a sentence that starts with the table's name, for example "has a row that cannot be
     *     decoded." Must not contain row values
     */
    void fail(String finding);
}
