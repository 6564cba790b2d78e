package io.wakeline.cdc.extract.internal.read;

import com.google.common.collect.Streams;
import com.google.common.hash.Hashing;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.spi.Checkpoint;
import java.util.List;

/** What stays the same when entries are redelivered after a checkpoint, and therefore where a consumer can resume. */
public enum Replay {
    /** Every entry keeps its position. */
    FROM_LOG {
        @Override
        public String idOf(Change change, String stage) {
            return stage + " " + change.position();
        }

        @Override
        public boolean canResumeAfter(LogEntry entry) {
            return true;
        }

        @Override
        public Checkpoint before(Position position, Feed feed) {
            return position.index() == 0
                    ? feed.checkpointBefore(position.transaction())
                    : feed.checkpointAt(Position.of(
                            position.log(), position.epoch(), position.transaction(), position.index() - 1));
        }

        @Override
        public boolean repeatsChunks() {
            return true;
        }

        @Override
        public long numberOf(long transaction, Checkpoint committed) {
            return transaction;
        }
    },

    /** Positions and indexes within a transaction may change, and a chunk may contain different rows. */
    FROM_SOURCE {
        /** Identifies a change by its rows and, unless it is a loaded row, by the source's transaction. */
        @Override
        public String idOf(Change change, String stage) {
            ByteWriter rows = new ByteWriter();
            for (Row row : List.of(change.before(), change.after())) {
                if (change.schema().placement().isTagged()) {
                    // A sink reports a refused change with all the merged table's columns. Leaving out the empty
                    // ones, and sorting the rest, gives the change the same id in both shapes.
                    Streams.stream(row)
                            .filter(Cell::hasValue)
                            .map(cell -> cell.column().name() + "=" + cell)
                            .sorted()
                            .forEach(rows::writeText);
                } else {
                    row.writeTo(rows);
                }
            }
            String what = change.operation() == Operation.LOAD
                    ? idPrefixOfLoad(change.table())
                    : change.operation() + " " + change.table() + " " + change.committedAt() + " "
                            + change.source().position() + " ";
            return what + stage + " " + Hashing.sha256().hashBytes(rows.array(), 0, rows.size());
        }

        /** A commit inside a chunk would restart that table's whole load. */
        @Override
        public boolean canResumeAfter(LogEntry entry) {
            return entry instanceof Change change && change.operation() != Operation.LOAD;
        }

        @Override
        public Checkpoint before(Position position, Feed feed) {
            return feed.checkpointAt(Position.endOf(position.log(), position.epoch(), position.transaction() - 1));
        }

        @Override
        public boolean repeatsChunks() {
            return false;
        }

        /** The remainder of a partly committed transaction gets the next number. */
        @Override
        public long numberOf(long transaction, Checkpoint committed) {
            return transaction
                    + committed
                            .position()
                            .map(reached -> reached.transaction() - reached.completedTransaction())
                            .orElse(0L);
        }
    };

    /** Returns an id by which a later delivery can recognize the change at this stage. */
    public abstract String idOf(Change change, String stage);

    /** Whether a commit inside a transaction, just after this entry, loses no work. */
    public abstract boolean canResumeAfter(LogEntry entry);

    /** The latest checkpoint before a position that the feed has reached. */
    public abstract Checkpoint before(Position position, Feed feed);

    /** Whether a chunk is redelivered at its original position. */
    public abstract boolean repeatsChunks();

    /** Returns the number that an uncommitted transaction will have on redelivery. */
    public abstract long numberOf(long transaction, Checkpoint committed);

    /** Returns the id prefix of a table's loaded rows, for ids that are not based on positions. */
    public static String idPrefixOfLoad(TableName table) {
        return Operation.LOAD + " " + table + " ";
    }
}
