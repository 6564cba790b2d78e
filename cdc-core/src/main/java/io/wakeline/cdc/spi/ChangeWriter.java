package io.wakeline.cdc.spi;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a source writes its committed transactions, in commit order: {@link #begin}, the changes, {@link #commit}.
 * Changes go to disk as they come, so a transaction may be of any size. Nothing is seen before its commit.
 *
 * <p>The writer drops what no registration asks for, and the changes of a table that has yet to be loaded. {@link
 * #alter}, {@link #stale}, {@link #state} and {@link #commit} need no {@code begin}: a commit alone moves the position.
 */
public interface ChangeWriter {
    /** Opens a transaction, with the time of its commit at the source. */
    void begin(Instant committedAt);

    /** The same with the source's own id for the transaction, by which a {@link Chunk} tells whether it has its changes. */
    void begin(Instant committedAt, long id);

    /** Tells consumers, after {@link #begin}, how the source knows the transaction. */
    void identify(SourceTransaction transaction);

    /** A new row. Its schema says which table it is of. */
    void insert(Row after);

    /** The old row holds at least the schema's {@link TableSchema#identity}. */
    void update(Row before, Row after);

    /** The old row holds at least the schema's {@link TableSchema#identity}. */
    void delete(Row before);

    /**
     * Says, after its own change, that a row which a {@link Cascade} may refer to was updated or, with no new row, deleted.
     * Its table need not be captured. A source that calls this must put the marker of a chunk of a table with cascades
     * where no such call lies between the snapshot and the marker.
     */
    void cascade(Row before, @Nullable Row after);

    /** Says that the table has lost all its rows. */
    void truncate(TableSchema schema);

    /** Says that the table's whole content follows in this transaction. With no rows, it announces a new table. */
    void startLoad(TableSchema schema);

    /** One row of a table whose {@link #startLoad} came earlier in this transaction. */
    void load(Row row);

    /**
     * Says that the table has this row's schema now, and that the rows that exist hold this row's cells in the new columns.
     * A change with a new schema says the same by itself, with NULL in the new columns.
     */
    void alter(Row backfill);

    /** Says that the source no longer vouches for the table, before the first doubtful change, and asks for a load. */
    void stale(TableName table, String reason);

    /** The same for the rows of one partition. Only they are loaded again, if the source reads chunks. */
    void stale(TableName table, Bounds bounds, String reason);

    /** Replaces the source's state, together with the next commit. Call it only when the state has changed. */
    void state(byte[] state);

    /** The same for one named part of the state, such as a table's, so that a change need not write all the rest again. */
    void state(String part, byte[] state);

    /** Ends the transaction. A session that resumes after this position starts with the next one. */
    void commit(byte[] position);

    /** Discards all since the last commit. */
    void rollback();

    /** Says, between transactions, that the stream has reached {@link SourceSession#barrier}. */
    void barrier(long id);

    /** Says, between transactions, that the chunks of a {@linkplain ChunkReader#prepare reading} belong here, and when that is. */
    void marker(long id, Instant time);
}
