package io.wakeline.cdc.postgres;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.RetryableException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** Decodes pgoutput's messages inside a whole transaction, in text mode. */
final class PgOutput {
    /** Equals no oid. */
    private static final long NO_TABLE = Long.MIN_VALUE;

    private final TableTracker tracker;
    private final Messages messages;
    private final EarlyEvents early;
    private final PartitionMoves moves;
    private final String barrierPrefix;
    private final Map<Integer, Optional<TupleReader>> readers = new HashMap<>();
    /** The descriptions since the last change. A change to a partition follows its root's and then its own. */
    private final List<Relation> described = new ArrayList<>();

    /** Descriptions from transactions that the log already holds. The server will not repeat them. */
    private final Map<Integer, Relation> deferred = new HashMap<>();

    /** The last description of each table, and the transaction in which it was last compared with the catalog. */
    private final Map<Integer, Relation> relations = new HashMap<>();

    private final Map<Integer, Long> resolvedIn = new HashMap<>();

    private final Map<TupleReader, TypeWatch> watches = new WeakHashMap<>();

    /** The transaction in which this stream first described each partition. */
    private final Map<Long, Long> partitions = new HashMap<>();

    private long commit;
    private int xid;
    private long lastOid = NO_TABLE;
    private @Nullable TupleReader lastReader;
    private long barrier;
    private long marker;

    PgOutput(TableTracker tracker, Messages messages, EarlyEvents early, PartitionMoves moves, String barrierPrefix) {
        this.early = early;
        this.moves = moves;
        this.messages = messages;
        this.tracker = tracker;
        this.barrierPrefix = barrierPrefix;
    }

    static String markerPrefix(String barrierPrefix) {
        return barrierPrefix + "_chunk";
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

    /** The chunk marker in the current transaction, or 0 if it has none. */
    long marker() {
        return marker;
    }

    /** Makes the table's next change resolve its description again, against what is known by then. */
    void describeAgain(long oid) {
        Optional.ofNullable(relations.get((int) oid)).ifPresent(relation -> deferred.putIfAbsent((int) oid, relation));
        lastOid = NO_TABLE;
    }

    /** Skips a message of a transaction that the log already holds, but keeps table descriptions. */
    void skip(int type, ByteReader in) {
        if (type == 'R') {
            try {
                Relation relation = Relation.read(in);
                deferred.put((int) relation.oid(), relation);
            } catch (IndexOutOfBoundsException cutShort) {
                throw malformed("it ends too early", cutShort);
            }
        }
    }

    void begin(long commitLsn, int transactionId) {
        commit = commitLsn;
        xid = transactionId;
        marker = 0;
    }

    /** Call it before the transaction's commit. */
    void end(ChangeWriter out) {
        moves.flush(out);
    }

    /** Takes a message that is part of no transaction. */
    void outsideTransaction(ByteReader message) {
        try {
            messages.skip(message);
        } catch (IndexOutOfBoundsException cutShort) {
            throw malformed("it ends too early", cutShort);
        }
    }

    void decode(int type, ByteReader in, ChangeWriter out) {
        try {
            switch (type) {
                case 'I', 'U', 'D' -> change(type, in, out);
                case 'T' -> truncate(in, out);
                case 'R' -> describe(Relation.read(in), out);
                case 'M' -> message(in, out);
                case 'Y', 'O' -> {
                    // Types come from the catalog, and it does not matter where a transaction originated.
                }
                default -> throw new WakelineException("The server sent a message of the unknown type " + (char) type);
            }
        } catch (IndexOutOfBoundsException cutShort) {
            throw malformed("it ends too early", cutShort);
        }
    }

    private static WakelineException malformed(String finding, @Nullable Throwable cause) {
        return new WakelineException(
                "The server sent a message that is not in pgoutput's format: " + finding
                        + ". Check anything between Wakeline and the server, such as a proxy",
                cause);
    }

    private void change(int type, ByteReader in, ChangeWriter out) {
        int oid = in.readInt();
        TupleReader reader = readerOf(oid, out);
        if (!described.isEmpty()) {
            Relation partition = described.get(described.size() - 1);
            if ((int) partition.oid() != oid) {
                tracker.distrust(partition.name(), "it was attached to another table as a partition", out);
                if (reader != null) {
                    checkPartition(reader, partition, out);
                }
            }
            described.clear();
        }
        if (reader == null) {
            tracker.skip(requireNonNull(relations.get(oid)).name());
            return;
        }
        try {
            write(type, oid, reader, in, out);
        } catch (TupleReader.UndecodableException misfit) {
            tracker.distrust(reader.schema().table(), "one of its rows could not be decoded", out);
            readers.put(oid, Optional.empty());
            lastOid = NO_TABLE;
        }
    }

    private void write(int type, int oid, TupleReader reader, ByteReader in, ChangeWriter out) {
        int start = in.skip(0);
        int length = in.remaining();
        Row before = in.readByte() == 'N' ? null : reader.oldRow(in);
        if (type == 'D' && before == null) {
            throw malformed("a delete has no old row", null);
        }
        boolean mayMove = type != 'U'
                && reader.shape().partitioned()
                && tracker.hasOnlyEvents(reader.shape().name());
        if (!mayMove) {
            moves.flush(out);
        }
        if (type == 'D' && mayMove) {
            moves.delete(requireNonNull(before), out);
            return;
        } else if (type == 'D') {
            out.delete(requireNonNull(before));
            return;
        }
        in.skip(before == null ? 0 : 1);
        Row after = reader.newRow(in, before);
        boolean labelsHold = reader.labelsHold(after, xid);
        boolean nulled = !reader.nulled().isEmpty();
        if (nulled) {
            tracker.allowNull(reader.schema().table(), reader.nulled(), commit, out);
        }
        if (nulled || ((!labelsHold || !typesHold(reader)) && resolvedIn.getOrDefault(oid, 0L) != commit)) {
            // The server does not describe a table again for a new label, or any other change of a type.
            describeAgain(Integer.toUnsignedLong(oid));
            change(type, new ByteReader(in.array(), start - Integer.BYTES, length + Integer.BYTES), out);
            return;
        } else if (!labelsHold) {
            tracker.distrust(reader.schema().table(), "an enum label that one of its values has was renamed", out);
        } else if (!reader.namesHold(after, tracker.names(), xid)) {
            tracker.distrust(
                    reader.schema().table(),
                    "an object that one of its values names may have been renamed or dropped",
                    out);
        }
        if (mayMove) {
            moves.insert(reader, after, out);
        } else if (type == 'I') {
            out.insert(after);
        } else {
            out.update(before == null ? reader.identityOf(after) : before, after);
        }
    }

    /**
     * Version 14 keeps sending a detached partition under its former parent, and only describes it again. A new stream
     * gets it right, but can start only between transactions.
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
        root.checkPartition(partition, mayBeGone, tracker, out);
    }

    private boolean typesHold(TupleReader reader) {
        return reader.changeable().isEmpty()
                || requireNonNull(watches.get(reader)).holdsAt(commit);
    }

    private void truncate(ByteReader in, ChangeWriter out) {
        moves.flush(out);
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
        Relation earlier = relations.put((int) relation.oid(), relation);
        if (earlier != null && !earlier.equals(relation)) {
            moves.flush(out);
        }
        resolvedIn.put((int) relation.oid(), commit);
        readers.put((int) relation.oid(), resolve(relation, out));
        described.add(relation);
        lastOid = NO_TABLE;
    }

    private Optional<TupleReader> resolve(Relation relation, ChangeWriter out) {
        try {
            Optional<TupleReader> reader = Optional.ofNullable(tracker.resolve(relation, commit, out));
            reader.filter(found -> !found.changeable().isEmpty())
                    .ifPresent(found -> watches.put(found, tracker.watch(found, commit)));
            return reader;
        } catch (RuntimeException failure) {
            // A failure with a cause comes from the server or the log, and is not specific to this table.
            if (failure.getCause() != null) {
                throw failure;
            }
            tracker.distrust(relation.name(), "the stream describes it in a way that could not be decoded", out);
            return Optional.empty();
        }
    }

    private void message(ByteReader in, ChangeWriter out) {
        in.skip(1 + Long.BYTES);
        String prefix = readString(in);
        moves.flush(out);
        if (early.owns(prefix, xid)) {
            in.skip(Integer.BYTES);
            int inner = in.readByte();
            if (inner == 'M') {
                throw malformed("a logical message contains another logical message", null);
            }
            decode(inner, in, out);
        } else if (prefix.startsWith(barrierPrefix)) {
            int length = in.readInt();
            // Any role can send a message, so one that is not ours must not stop the stream.
            Long id = Longs.tryParse(new String(in.array(), in.skip(length), length, US_ASCII));
            barrier = id != null && prefix.equals(barrierPrefix) ? id : barrier;
            marker = id != null && prefix.equals(markerPrefix(barrierPrefix)) ? id : marker;
        } else {
            messages.write(prefix, in, out);
        }
    }

    private @Nullable TupleReader readerOf(int oid, ChangeWriter out) {
        if (oid != lastOid) {
            if (!deferred.isEmpty() && deferred.containsKey(oid)) {
                describe(deferred.get(oid), out);
            }
            if (!readers.containsKey(oid)) {
                throw malformed("a change comes before its table's description", null);
            }
            lastReader = readers.get(oid).orElse(null);
            lastOid = oid;
        }
        return lastReader;
    }
}
