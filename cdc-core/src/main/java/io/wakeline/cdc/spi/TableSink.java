package io.wakeline.cdc.spi;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * A target that keeps a copy of tables, such as a search index, a cache or a warehouse. It is told what to do to a table, and
 * reads no notice. Four methods make a correct copy. Each nested interface that it implements saves loads, or hides them.
 *
 * <p>One thread makes all calls, in this order:
 *
 * <pre>
 * open, ( (any call about a table)*, commit )*, [abort], close      and again from open, after any failure
 * </pre>
 *
 * A target with no transactions may show each call at once. After a crash the calls since the last commit come again, and end in the
 * same rows. Throw a {@link RetryableException} if the target is out of reach.
 */
public interface TableSink {
    /**
     * Connects, and discards whatever an earlier run left uncommitted. If several processes share a name, it also has to shut out
     * an earlier writer under the same key, which may only have been paused: see {@link SinkContext#sole}.
     *
     * @return what the last successful {@link #commit} under this {@link SinkContext#key} stored, or {@link Checkpoint#START}
     */
    Checkpoint open(SinkContext context) throws IOException;

    /**
     * Deletes the batch's {@linkplain TableBatch#deletedKeys keys} and puts its {@linkplain TableBatch#rows rows}. If it throws
     * an unchecked exception of its own, the changes come again one by one, and the one that fails alone can be skipped or dead-lettered.
     */
    void apply(TableBatch batch) throws IOException;

    /** Deletes all rows of a table. */
    void clear(TableCopy table) throws IOException;

    /** Makes all since the last commit durable, and stores the checkpoint with it or after it. */
    void commit(Checkpoint checkpoint) throws IOException;

    /** Applies the batches of different tables, in any order. A sink can send them together. */
    default void applyAll(List<TableBatch> batches) throws IOException {
        for (TableBatch batch : batches) {
            apply(batch);
        }
    }

    /**
     * Comes before the first rows of a table in each opening, and may come again. A sink can create the table here. For a table that is merged or
     * keeps rows, it also comes when the load of a source table starts, with that notice as its cause.
     */
    default void prepare(TableCopy table) throws IOException {}

    /** Empties a table for a load, which may have other columns and another key than the table had. */
    default void startLoad(TableCopy table) throws IOException {
        clear(table);
    }

    /** Discards all since the last commit, if the target can. */
    default void abort() throws IOException {}

    /** Called after every {@link #open}, even one that failed. */
    default void close() throws IOException {}

    /** As {@link ChangeSink#check()}. */
    default List<String> check() {
        return List.of();
    }

    /** As {@link ChangeSink#check(SinkContext, List)}. */
    default List<String> check(SinkContext context, List<PlannedTable> tables) {
        return List.of();
    }

    /** As {@link ChangeSink#cancel}. */
    default void cancel() {}

    /**
     * Takes back all calls since the last commit, whatever crashes, so each change takes effect exactly once. Any other sink is only
     * asked for what can safely be repeated: it gets whole rows, and a load in place of a schema change or a cascade. In direct mode,
     * where a chunk may differ when it is read again, its loads start again after each failure.
     */
    interface Transactional extends TableSink {}

    /**
     * Changes some cells of a row and leaves the others: a row in a batch may have cells that are not present. Any other sink gets
     * only whole rows, and is refused a table whose source does not send those.
     */
    interface Patching extends Transactional {
        /** Moves a row to another key, with all its cells. The next batch has its new cells. */
        void changeKey(TableCopy table, Row oldKey, Row newKey) throws IOException;
    }

    /** Adds, drops, renames and widens columns. For any other sink, the table is loaded again. */
    interface Altering extends Transactional {
        /** False has the table loaded again instead. */
        default boolean canAlter(SchemaChange change) {
            return true;
        }

        /** Gives the table's rows their new columns. */
        void alter(TableCopy table, SchemaChange change) throws IOException;
    }

    /**
     * Finds rows by their values: those of a changed partition, those of one table among several that are merged or, if it is
     * {@link Transactional}, those of a cascade. For any other sink, the table is loaded again.
     */
    interface Bounded extends TableSink {
        /** Says that this instance writes the rows with these tags. A sink whose target other pipelines share throws if one of them does. */
        default void claim(TableCopy table, Bounds tags) throws IOException {}

        /** Says that this instance no longer writes the rows with these tags. */
        default void disclaim(TableCopy table, Bounds tags) throws IOException {}

        /** Whether it can find a partition's rows. False has the table loaded again instead. */
        default boolean canSelect(TableCopy table, Bounds partition) throws IOException {
            return true;
        }

        /** Deletes however many rows there are. */
        void delete(TableCopy table, RowSelection rows) throws IOException;

        /** Gives those rows the cells that are present. They may be part of the key. */
        void update(TableCopy table, RowSelection rows, Row cells) throws IOException;
    }

    /** Keeps a load out of its readers' sight, in a {@linkplain TableCopy#hidden hidden copy}. Any other sink's table is emptied and filled in place. */
    interface Staging extends TableSink {
        /**
         * Creates an empty hidden copy, in place of any earlier one. It has to outlast a restart once it is committed. By default it
         * starts the load in that copy, unless the load is of a partition.
         *
         * @param rows those that the load replaces. Only a {@link Bounded} sink is asked for less than all
         * @param span whether there may be commits before the load ends
         * @return false to have the table filled in place
         */
        default boolean createHidden(TableCopy hidden, Bounds rows, TableNotice.Span span) throws IOException {
            if (rows.isAll()) {
                startLoad(hidden);
            }
            return rows.isAll();
        }

        /** Has the hidden copy take the place of those rows, at once. After a crash it may come again, when the copy is gone. */
        void show(TableCopy hidden, Bounds rows) throws IOException;

        /** Gives up a table's hidden copy, if it has one. */
        void discardHidden(TableName table) throws IOException;
    }

    /** Reads its rows back, so that they can be compared with the source's. */
    interface Scannable extends TableSink {
        /** It must not disturb a sink that is open under this context, here or in another process. */
        CopyReader reader(SinkContext context) throws IOException;
    }

    /**
     * Applies a batch's {@linkplain TableBatch#changes changes} or {@linkplain TableBatch#netChanges net changes}, and finds the row of
     * each update and delete by its old cells. So it takes any table, also one with no key or a deferrable one. An update may change the
     * key, and may have cells that are not present.
     */
    interface Matching extends Transactional {}

    /** A database, which records each table's columns and hidden copy by itself. */
    interface Relational extends Matching, Bounded, Staging {
        /** For each table that has a hidden copy, the rows that it replaces. Asked once after {@link #open}. */
        Map<TableName, Bounds> hiddenCopies() throws IOException;

        /**
         * Takes the table from the schema that the sink has recorded to this one, and gives its rows the cells that are present.
         *
         * @throws CommitFirstException as may any call that has to alter a table
         */
        void redefine(TableCopy table, Row backfill) throws IOException;

        /** Says that a batch has been begun for a table. The sink can {@linkplain CommitTiming ask for a commit} before it would hold too many locks. */
        void expect(TableCopy table);

        /** Says that the source no longer vouches for a table, which may have been dropped or renamed. Another may take its place. */
        void release(TableName table) throws IOException;
    }
}
