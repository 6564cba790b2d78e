package io.wakeline.cdc.postgres;

import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Turns the stream into whole transactions and keeps our position, which is only ever the end of a commit or a point
 * that the server has confirmed between transactions. Rows' own positions go backwards and repeat, and are never used.
 */
final class TransactionReader implements AutoCloseable {
    private static final int MESSAGES_PER_POLL = 1024;
    /** While only other tables change, the position is stored this often, so that the slot can follow. */
    private static final Duration ADVANCE_INTERVAL = Duration.ofSeconds(1);

    private final StreamOpener streams;
    private final TableTracker tracker;
    private final Supplier<PgOutput> decoders;
    private final VisibilityGate gate;
    private final PostgresChunks chunks;
    private PgOutput decoder;
    private @Nullable ReplicationStream stream;

    /** Null if large transactions are read only after their commit. */
    private @Nullable OpenTransactions held;

    private SourcePosition position;
    private Overlap overlap;
    private boolean overlapChecked;
    private boolean reading;
    private long passed;
    private long durable;

    /** The last durable position that was acknowledged after an overlap check. The slot must not advance beyond it. */
    private long confirmed;

    private Deadline nextAdvance = Deadline.after(ADVANCE_INTERVAL);

    // The open transaction. It is begun in the log only once it turns out to hold something.
    private boolean open;
    private long commit;
    private long commitTime;
    private int xid;
    private boolean begun;
    private boolean reopens;

    TransactionReader(
            StreamOpener streams,
            TableTracker tracker,
            Supplier<PgOutput> decoders,
            SourcePosition position,
            VisibilityGate gate,
            PostgresChunks chunks,
            @Nullable OpenTransactions held) {
        this.held = held;
        this.gate = gate;
        this.chunks = chunks;
        this.streams = streams;
        this.tracker = tracker;
        this.decoders = decoders;
        this.decoder = decoders.get();
        this.position = position;
        this.passed = position.lsn();
        this.overlap = new Overlap(passed, position);
    }

    long position() {
        return position.lsn();
    }

    void describeAgain(long oid) {
        decoder.describeAgain(oid);
    }

    /** Restarts the stream after the open transaction, or now if there is none. */
    void reopen() {
        reopens = open;
        if (!open && stream != null) {
            close();
            overlapChecked = overlap.isOver();
        }
    }

    /** Reads up to the end of one transaction. */
    boolean poll(ChangeWriter out) {
        if (!open && overlap.isOver() && streams.standbyRole().isAdvanceDue(confirmed)) {
            overlapChecked |= stream != null;
            release();
        }
        try {
            reading = true;
            return read(stream(), out);
        } catch (OpenTransactions.UnusableException unusable) {
            stopHolding(unusable.getMessage());
            return true;
        } finally {
            reading = false;
        }
    }

    private void stopHolding(@Nullable String reason) {
        LoggerFactory.getLogger(TransactionReader.class)
                .info(
                        "Until the next connection, large transactions are read only after their commit, since {}",
                        reason);
        close();
        held = null;
        overlapChecked = overlap.isOver();
    }

    private boolean read(ReplicationStream from, ChangeWriter out) {
        from.report();
        for (int count = 0; count < MESSAGES_PER_POLL; count++) {
            if (open && !begun && overlap.isOver() && !gate.admits(xid, time())) {
                return false;
            }
            ByteReader message = next(from);
            if (message == null) {
                if (!open) {
                    idle(from.serverPosition(), out);
                }
                return false;
            }
            int type = message.readByte();
            if (held != null && held.take(type, message)) {
                continue;
            }
            if (type == 'B' && !begin(message, out)) {
                return true;
            } else if (type == 'C') {
                message.skip(1 + Long.BYTES);
                end(message.readLong(), out);
                return true;
            } else if (type != 'B' && open) {
                take(type, message, out);
            } else if (type == 'M') {
                decoder.outsideTransaction(message);
            }
        }
        return true;
    }

    private @Nullable ByteReader next(ReplicationStream from) {
        if (held == null) {
            return from.next();
        } else if (!held.isReceiving()) {
            ByteReader message = held.next();
            return message == null ? from.next() : message;
        }
        // The server failed on a transaction that may still roll back, so an error here is not final.
        try {
            ByteReader message = from.next();
            if (!from.hasSkipped()) {
                return message;
            }
        } catch (RetryableException lost) {
            throw lost;
        } catch (WakelineException failure) {
            LoggerFactory.getLogger(TransactionReader.class).debug("The server failed on an open transaction", failure);
        }
        throw new OpenTransactions.UnusableException("the server could not send an open transaction");
    }

    /** Commits what has been written, with the tracker's state, at a position that is not before the last. */
    void commit(long lsn, ChangeWriter out) {
        if (stream != null && stream.hasSkipped()) {
            throw Gaps.of("The server skipped changes because the publication did not exist");
        }
        tracker.known().save(out);
        position = position.at(lsn, gate.unconfirmed());
        out.commit(position.toBytes());
        passed = Math.max(passed, lsn);
    }

    void acknowledge(long lsn) {
        durable = lsn;
        if (stream != null && overlap.isOver()) {
            stream.acknowledge(lsn);
            confirmed = lsn;
        }
    }

    /**
     * A call from outside a poll may mean that capture is paused for lack of disk space, which buffered transactions
     * use.
     */
    void keepAlive() {
        if (!reading && !open && held != null && !held.isEmpty()) {
            stopHolding("capture has paused");
        }
        if (stream != null) {
            stream.report();
        }
    }

    ReplicationStream stream() {
        if (stream == null) {
            // Each new stream resends open transactions from their start, and StandbyRole may restart the stream every
            // few seconds.
            ReplicationStream.Large large =
                    held == null || streams.standbyRole().isDeclined()
                            ? ReplicationStream.Large.AT_COMMIT
                            : ReplicationStream.Large.IN_PARTS;
            stream = overlapChecked ? streams.at(position.lsn(), large) : streams.atSlot(position.lsn(), large);
            overlapChecked = false;
            overlap = new Overlap(stream.start(), position);
            stream.acknowledge(stream.start());
            // A stream that starts past the slot must not report its own start as durable.
            acknowledge(durable);
            decoder = decoders.get();
        }
        return stream;
    }

    /** Disconnects, and leaves the slot at what is durable even if the stream could not report that. */
    void release() {
        close();
        streams.standbyRole().advance(confirmed);
    }

    /** Disconnects. Between transactions, a later poll connects again. */
    @Override
    public void close() {
        if (stream != null) {
            stream.close();
            stream = null;
        }
        if (held != null) {
            held.close();
        }
    }

    /** Returns false, and disconnects, if the transaction has to come in a new stream. */
    private boolean begin(ByteReader message, ChangeWriter out) {
        commit = message.readLong();
        commitTime = message.readLong();
        leaveOverlap(commit);
        if (stream == null) {
            return false;
        }
        if (overlap.isOver() && tracker.reach(commit, out, decoder::describeAgain)) {
            commit(position.lsn(), out);
        }
        xid = message.readInt();
        decoder.begin(commit, xid);
        open = true;
        return true;
    }

    private void take(int type, ByteReader message, ChangeWriter out) {
        if (!overlap.isOver()) {
            overlap.see(commit, commitTime);
            decoder.skip(type, message);
            return;
        }
        if (!begun) {
            begun = true;
            out.begin(time(), Integer.toUnsignedLong(xid));
            out.identify(new SourceTransaction(Integer.toUnsignedString(xid), Lsn.format(commit)));
        }
        decoder.decode(type, message, out);
    }

    private void leaveOverlap(long lsn) {
        if (!overlap.isOver()) {
            overlap.reach(lsn);
            acknowledge(durable);
            if (overlap.isOver() && tracker.streamsCacheTableState()) {
                // The overlap may have shown the server a table as it was before it was attached or published.
                close();
                overlapChecked = true;
            }
        }
    }

    private void end(long lsn, ChangeWriter out) {
        open = false;
        if (begun) {
            begun = false;
            decoder.end(out);
            position = new SourcePosition(lsn, commit, commitTime);
            long marker = decoder.marker();
            if (marker != 0) {
                chunks.reach(marker, out, this);
            }
            commit(lsn, out);
            out.barrier(decoder.barrier());

            if (marker != 0) {
                out.marker(marker, time());
            }
        } else {
            idle(lsn, out);
        }
        if (reopens) {
            reopen();
        }
    }

    private void idle(long sent, ChangeWriter out) {
        leaveOverlap(sent);
        passed = Math.max(passed, sent);
        if (overlap.isOver()
                && (tracker.reach(passed, out, decoder::describeAgain)
                        || (passed > position.lsn() && nextAdvance.passed()))) {
            nextAdvance = Deadline.after(ADVANCE_INTERVAL);
            commit(passed, out);
        }
    }

    private Instant time() {
        return ReplicationStream.EPOCH.plus(commitTime, ChronoUnit.MICROS);
    }
}
