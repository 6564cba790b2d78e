package io.wakeline.cdc.spi;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * A target that keeps a copy of tables, such as a search index, a cache or a warehouse. Wakeline translates changes and
 * notices into operations on tables, so the sink never has to interpret a notice. Implementing {@link #open},
 * {@link #apply}, {@link #clear} and {@link #commit} is enough for a correct copy. The nested interfaces add optional
 * capabilities, which avoid reloads or hide them from readers.
 *
 * <p>One thread makes all calls, in this order:
 *
 * <pre>
 * open, ( (any call about a table)*, commit )*, [abort], close      and again from open, after any failure
 * </pre>
 *
 * A target without transactions may make each call visible immediately. After a crash, the calls since the last commit
 * are repeated and lead to the same rows. Throw a {@link RetryableException} if the target is unreachable.
 */
public interface TableSink {
    /**
     * Connects, and discards whatever an earlier run left uncommitted. If several processes share a name, this method
     * must also fence any earlier writer under the same key, which may only have been paused: see
     * {@link SinkContext#sole}.
     *
     * @return the checkpoint stored by the last successful {@link #commit} under this {@link SinkContext#key}, or
     *     {@link Checkpoint#START} if there was no commit
     */
    Checkpoint open(SinkContext context) throws IOException;

    /**
     * Deletes the batch's {@linkplain TableBatch#deletedKeys deleted keys} and upserts its
     * {@linkplain TableBatch#rows rows}. If the sink throws an unchecked exception of its own, the changes are
     * delivered again one by one, so that the failing change can be skipped or dead-lettered.
     */
    void apply(TableBatch batch) throws IOException;

    /** Deletes all rows of a table. */
    void clear(TableCopy table) throws IOException;

    /**
     * Makes everything since the last commit durable, and stores the checkpoint either atomically with the data or
     * after it.
     */
    void commit(Checkpoint checkpoint) throws IOException;

    /** Applies the batches of different tables, in any order. Override this method to send them together. */
    default void applyAll(List<TableBatch> batches) throws IOException {
        for (TableBatch batch : batches) {
            apply(batch);
        }
    }

    /**
     * Called before a table's first rows each time the sink is opened, and possibly again later. A sink can create the
     * table here. For a table that is merged or keeps old rows, it is also called when the load of a source table
     * starts, with the load's notice as the {@linkplain TableCopy#cause cause}.
     */
    default void prepare(TableCopy table) throws IOException {}

    /**
     * Empties a table before a load, which may have different columns and a different key than the table had. By
     * default, calls {@link #clear}.
     */
    default void startLoad(TableCopy table) throws IOException {
        clear(table);
    }

    /** Discards everything since the last commit, if the target can. */
    default void abort() throws IOException {}

    /** Called after every {@link #open}, even one that failed. */
    default void close() throws IOException {}

    /** Returns the problems that would make {@link #open} fail. See {@link ChangeSink#check()}. */
    default List<String> check() {
        return List.of();
    }

    /**
     * Returns the problems that would prevent delivery of these tables. See
     * {@link ChangeSink#check(SinkContext, List)}.
     */
    default List<String> check(SinkContext context, List<PlannedTable> tables) {
        return List.of();
    }

    /** Cancels a blocked call, from another thread. See {@link ChangeSink#cancel}. */
    default void cancel() {}

    /**
     * A sink that rolls back all calls since the last commit after any crash, so that each change takes effect exactly
     * once.
     *
     * <p>Other sinks receive only calls that are safe to repeat: whole rows, and a reload instead of a schema change or
     * a cascade. In direct mode, where a chunk may differ when it is read again, their loads restart after each
     * failure.
     */
    interface Transactional extends TableSink {}

    /**
     * A sink that can update some cells of a row and leave the rest, so rows in a batch may have cells that are not
     * present. Other sinks receive only whole rows, and a table whose source does not send whole rows is refused for
     * them.
     */
    interface Patching extends Transactional {
        /** Moves a row to another key, with all its cells. The row's new values follow in the next batch. */
        void changeKey(TableCopy table, Row oldKey, Row newKey) throws IOException;
    }

    /**
     * A sink that can add, drop, rename and widen columns. For other sinks, a schema change causes a reload of the
     * table.
     */
    interface Altering extends Transactional {
        /** Returns whether the sink can apply this schema change. If not, the table is reloaded instead. */
        default boolean canAlter(SchemaChange change) {
            return true;
        }

        /** Applies the schema change to the table and its existing rows. */
        void alter(TableCopy table, SchemaChange change) throws IOException;
    }

    /**
     * A sink that can select rows by column values: the rows of a changed partition, the rows from one source table of
     * a merged table or, if the sink is also {@link Transactional}, the rows affected by a cascade. For other sinks,
     * the table is reloaded in these cases.
     */
    interface Bounded extends TableSink {
        /**
         * Records that this instance writes the rows with these tags. If other pipelines share the target, the sink
         * should throw when one of them already writes those rows.
         */
        default void claim(TableCopy table, Bounds tags) throws IOException {}

        /** Records that this instance no longer writes the rows with these tags. */
        default void disclaim(TableCopy table, Bounds tags) throws IOException {}

        /** Returns whether the sink can select this partition's rows. If not, the table is reloaded instead. */
        default boolean canSelect(TableCopy table, Bounds partition) throws IOException {
            return true;
        }

        /** Deletes all selected rows, however many there are. */
        void delete(TableCopy table, RowSelection rows) throws IOException;

        /** Sets the cells that are present in {@code cells} on all selected rows. Key columns may be among them. */
        void update(TableCopy table, RowSelection rows, Row cells) throws IOException;
    }

    /**
     * A sink that writes a load to a {@linkplain TableCopy#hidden hidden copy}, so that readers do not see a partly
     * loaded table. For other sinks, the table is emptied and refilled in place.
     */
    interface Staging extends TableSink {
        /**
         * Creates an empty hidden copy, replacing any earlier one. Once committed, the copy must survive a restart. By
         * default, calls {@link #startLoad} on the hidden copy, or returns false if only a partition is being loaded.
         *
         * @param rows the rows that the load replaces. This is the whole table unless the sink is {@link Bounded}
         * @param span whether there may be commits before the load ends
         * @return false to have the table filled in place
         */
        default boolean createHidden(TableCopy hidden, Bounds rows, TableNotice.Span span) throws IOException {
            if (rows.isAll()) {
                startLoad(hidden);
            }
            return rows.isAll();
        }

        /**
         * Atomically replaces these rows of the visible table with the hidden copy. After a crash, this call may be
         * repeated when the hidden copy no longer exists.
         */
        void show(TableCopy hidden, Bounds rows) throws IOException;

        /** Drops the table's hidden copy, if there is one. */
        void discardHidden(TableName table) throws IOException;
    }

    /** A sink that can read its rows back, so that they can be compared with the source's. */
    interface Scannable extends TableSink {
        /**
         * Opens a reader of the committed rows. The reader must not disturb a sink that is open under this context, in
         * this process or another.
         */
        CopyReader reader(SinkContext context) throws IOException;
    }

    /**
     * A sink that applies a batch's {@linkplain TableBatch#changes changes} or
     * {@linkplain TableBatch#netChanges net changes}, and finds the row for each update and delete by its old values.
     * It therefore accepts any table, including one with no key or a deferrable key. An update may change the key, and
     * may have cells that are not present.
     */
    interface Matching extends Transactional {}

    /** A sink for a database, which itself keeps track of each table's columns and hidden copy. */
    interface Relational extends Matching, Bounded, Staging {
        /**
         * Returns, for each table with a hidden copy, the rows that the copy replaces. Called once after {@link #open}.
         */
        Map<TableName, Bounds> hiddenCopies() throws IOException;

        /**
         * Alters the table from the schema that the sink has recorded to the given table's schema, and sets the present
         * cells of {@code backfill} on the existing rows.
         *
         * @throws CommitFirstException if a commit must come first. Any call that has to alter a table may throw it
         */
        void redefine(TableCopy table, Row backfill) throws IOException;

        /**
         * Announces that a batch has been started for the table, so that the sink can
         * {@linkplain CommitTiming ask for a commit} before it would hold too many locks.
         */
        void expect(TableCopy table);

        /**
         * Reports that the table is stale, and may have been dropped or renamed at the source. Another table may take
         * its place.
         */
        void release(TableName table) throws IOException;
    }
}
