package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.io.ByteReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decodes the messages inside a transaction of pgoutput's protocol 1, in text mode. */
final class PgOutput {
    private final TableTracker tracker;
    private final String barrierPrefix;
    private final Map<Integer, Optional<TupleReader>> readers = new HashMap<>();
    /** The descriptions since the last change. A change to a partition follows its root's and then its own. */
    private final List<Relation> described = new ArrayList<>();

    /** Descriptions from transactions that the log already holds. The server will not repeat them. */
    private final Map<Integer, Relation> deferred = new HashMap<>();

    /** The transaction in which this stream first described each partition. */
    private final Map<Long, Long> partitions = new HashMap<>();

    private long commit;
    private int xid;
    private int lastOid;
    private @Nullable TupleReader lastReader;
    private long barrier;

    PgOutput(TableTracker tracker, String barrierPrefix) {
        this.tracker = tracker;
        this.barrierPrefix = barrierPrefix;
    }

    static String readString(ByteReader in) {
        int start = in.skip(0);
        while (in.readByte() != 0) {
            // Finds the terminator.
        }
        return new String(in.array(), start, in.skip(0) - 1 - start, UTF_8);
    }

    /** The last of our barriers that was decoded. */
    long barrier() {
        return barrier;
    }

    /** Takes a message of a transaction that the log already holds. */
    void passOver(int type, ByteReader in) {
        if (type == 'R') {
            Relation relation = Relation.read(in);
            deferred.put((int) relation.oid(), relation);
        }
    }

    void begin(long commitLsn, int transactionId) {
        commit = commitLsn;
        xid = transactionId;
    }

    void decode(int type, ByteReader in, ChangeWriter out) {
        switch (type) {
            case 'I', 'U', 'D' -> change(type, in, out);
            case 'T' -> truncate(in, out);
            case 'R' -> describe(Relation.read(in), out);
            case 'M' -> message(in);
            case 'Y', 'O' -> {
                // Types come from the catalog, and it does not matter where a transaction originated.
            }
            default -> throw new WakelineException("The server sent a message of the unknown type " + (char) type);
        }
    }

    private void change(int type, ByteReader in, ChangeWriter out) {
        int oid = in.readInt();
        TupleReader reader = readerOf(oid, out);
        if (!described.isEmpty()) {
            Relation partition = described.get(described.size() - 1);
            if ((int) partition.oid() != oid) {
                out.stale(partition.name(), "it was attached to another table as a partition");
                if (reader != null) {
                    checkPartition(reader, partition, out);
                }
            }
            described.clear();
        }
        if (reader == null) {
            return;
        }
        try {
            write(type, reader, in, out);
        } catch (TupleReader.UndecodableException misfit) {
            out.stale(reader.schema().table(), "one of its rows could not be decoded");
            readers.put(oid, Optional.empty());
            lastOid = 0;
        }
    }

    private void write(int type, TupleReader reader, ByteReader in, ChangeWriter out) {
        Row before = in.readByte() == 'N' ? null : reader.oldRow(in);
        if (type == 'D') {
            out.delete(requireNonNull(before));
            return;
        }
        in.skip(before == null ? 0 : 1);
        Row after = reader.newRow(in, before);
        if (!reader.namesHold(after, tracker.names(), xid)) {
            out.stale(
                    reader.schema().table(), "an object that one of its values names may have been renamed or dropped");
        } else if (!reader.labelsHold(after)) {
            out.stale(reader.schema().table(), "an enum that a generated column is made of has a new label");
        }
        if (type == 'I') {
            out.insert(after);
        } else {
            out.update(before == null ? reader.identityOf(after) : before, after);
        }
    }

    /**
     * Version 14 goes on sending a detached partition as its former table, and only describes it anew. A new stream decides
     * afresh, but can begin only between transactions.
     */
    private void checkPartition(TupleReader root, Relation partition, ChangeWriter out) {
        TableName table = root.schema().table();
        boolean mayBeGone = tracker.keepsDroppedPartitions(table);
        Long first = partitions.putIfAbsent(partition.oid(), commit);
        if (mayBeGone && first != null && root.lacks(partition) && tracker.mayMissPartitions()) {
            if (first != commit) {
                throw new RetryableException("Partition " + partition.name() + " has left " + table
                        + ", which this server notices only in a new stream.");
            }
            mayBeGone = false;
        }
        root.checkPartition(partition, mayBeGone, out);
    }

    private void truncate(ByteReader in, ChangeWriter out) {
        described.clear();
        int count = in.readInt();
        in.skip(1);
        for (; count > 0; count--) {
            TupleReader reader = readerOf(in.readInt(), out);
            if (reader != null) {
                out.truncate(reader.schema());
            }
        }
    }

    private void describe(Relation relation, ChangeWriter out) {
        deferred.remove((int) relation.oid());
        readers.put((int) relation.oid(), resolve(relation, out));
        described.add(relation);
        lastOid = 0;
    }

    private Optional<TupleReader> resolve(Relation relation, ChangeWriter out) {
        try {
            return Optional.ofNullable(tracker.resolve(relation, commit, out));
        } catch (RuntimeException failure) {
            // A failure of the server or of the log has a cause, and is not this table's.
            if (failure.getCause() != null) {
                throw failure;
            }
            out.stale(relation.name(), "the stream describes it in a way that could not be decoded");
            return Optional.empty();
        }
    }

    private void message(ByteReader in) {
        in.skip(1 + Long.BYTES);
        if (readString(in).equals(barrierPrefix)) {
            int length = in.readInt();
            barrier = Long.parseLong(new String(in.array(), in.skip(length), length, US_ASCII));
        }
    }

    private @Nullable TupleReader readerOf(int oid, ChangeWriter out) {
        if (oid != lastOid) {
            if (!deferred.isEmpty() && deferred.containsKey(oid)) {
                describe(deferred.get(oid), out);
            }
            lastReader = requireNonNull(readers.get(oid), "The server sent a change before its table's description")
                    .orElse(null);
            lastOid = oid;
        }
        return lastReader;
    }
}
