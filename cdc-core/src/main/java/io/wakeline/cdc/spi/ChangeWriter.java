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
 * Receives a source's committed transactions, in commit order: {@link #begin}, the changes, {@link #commit}. Changes go
 * to disk as they arrive, so a transaction may be of any size. Consumers see nothing before the commit.
 *
 * <p>The writer discards changes that no registration selects, and changes to a table that is still waiting for its
 * load. {@link #alter}, {@link #stale}, {@link #state} and {@link #commit} need no {@code begin}: a commit on its own
 * advances the source position.
 */
public interface ChangeWriter {
    /** Opens a transaction, with the time of its commit at the source. */
    void begin(Instant committedAt);

    /**
     * Opens a transaction, with its commit time and the source's own transaction id. The id is used to tell whether a
     * {@link Chunk} already contains the transaction's changes.
     */
    void begin(Instant committedAt, long id);

    /** Records the source's own id and position of the transaction, for consumers. Call it after {@link #begin}. */
    void identify(SourceTransaction transaction);

    /** Writes an insert. The row's schema identifies the table. */
    void insert(Row after);

    /** Writes an update. The old row must hold at least the schema's {@link TableSchema#identity} columns. */
    void update(Row before, Row after);

    /** Writes a delete. The old row must hold at least the schema's {@link TableSchema#identity} columns. */
    void delete(Row before);

    /**
     * Reports that a possible parent row of a {@link Cascade} was updated or, if {@code after} is null, deleted. Call
     * it after writing the parent row's own change. The parent table need not be captured.
     *
     * <p>When a source that calls this method reads a chunk of a table with cascades, it must place the chunk's marker
     * so that no call to this method falls between the snapshot and the marker.
     */
    void cascade(Row before, @Nullable Row after);

    /** Writes a truncate: all rows of the table were removed. */
    void truncate(TableSchema schema);

    /** Starts a load: all rows of the table follow in this transaction. A load with no rows announces a new table. */
    void startLoad(TableSchema schema);

    /** Writes one row of a table for which {@link #startLoad} was called earlier in this transaction. */
    void load(Row row);

    /**
     * Reports a schema change. The table now has the schema of {@code backfill}, whose cells are the values that
     * existing rows hold in the new columns. Writing a change with a new schema implies this call, with NULL in the new
     * columns.
     */
    void alter(Row backfill);

    /**
     * Marks the table as stale, meaning that its changes may no longer add up to its rows, and requests a load. Call it
     * before the first change that may be unreliable.
     */
    void stale(TableName table, String reason);

    /** Marks the rows of one partition as stale. If the source reads chunks, only those rows are reloaded. */
    void stale(TableName table, Bounds bounds, String reason);

    /** Replaces the source's stored state, atomically with the next commit. Call it only when the state has changed. */
    void state(byte[] state);

    /**
     * Replaces one named part of the state, such as the part for one table, atomically with the next commit. This
     * avoids rewriting the whole state for a small change.
     */
    void state(String part, byte[] state);

    /** Ends the transaction. A session that resumes after this position starts with the next one. */
    void commit(byte[] position);

    /** Discards everything written since the last commit. */
    void rollback();

    /**
     * Reports that the stream has reached a {@linkplain SourceSession#barrier barrier}. Call it between transactions.
     */
    void barrier(long id);

    /**
     * Reports that the chunks of a {@linkplain ChunkReader#prepare reading} belong at this point of the stream, and
     * gives the time of that point. Call it between transactions.
     */
    void marker(long id, Instant time);
}
