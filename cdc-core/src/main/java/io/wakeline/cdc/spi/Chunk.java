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
 * The next rows of a load, for a {@link ChunkReader} to fill. A reading calls, in this order:
 *
 * <pre>
 * isWanted, start, addByKey*, add*, finish
 * </pre>
 *
 * A chunk that is not finished is asked for again. A table with no key is one chunk, however large it is.
 */
public interface Chunk {
    /** The table to read. */
    TableName table();

    /** The rows to read it from: all, or those of one partition. */
    Bounds bounds();

    /** The key after which its rows begin; empty for a first chunk. */
    Optional<Row> after();

    /** Keys at or before that one whose rows are wanted too. */
    List<Row> keys();

    /** The most rows that are worth reading, if there is a key. Rows that share the last one's key have to come too. */
    int limit();

    /** False if this reading has enough already. */
    boolean isWanted();

    /**
     * Returns false if the load's cursor is in another order, so that there is nothing to read.
     *
     * @param schema the table's at the marker
     * @param order empty if the table has no key
     * @param sees whether the snapshot sees the transaction of this id. Any thread may ask
     */
    boolean start(TableSchema schema, Optional<KeyOrder> order, LongPredicate sees);

    /** Takes the row of one of the {@link #keys}. */
    void addByKey(Row row);

    /** Takes the next row. Returns false, now and from now on, if it wants no more. */
    boolean add(Row row);

    /** The estimate is of all rows within the bounds, and is asked for only if it is needed. */
    void finish(LongSupplier estimate);

    /**
     * Has the chunk asked for again after a pause. Any thread may call it, up to the marker. A first chunk answers every
     * doubt that was raised before its marker, so this is also for one that a doubt has overtaken.
     *
     * @param reason for the status, as in "it is locked"
     */
    void postpone(String reason);

    /**
     * Has the load reported as held up, and tried again after a minute. The table's changes go on.
     *
     * @param finding goes on from the table's name, as in "has a row that cannot be decoded." It must show no value
     */
    void fail(String finding);
}
