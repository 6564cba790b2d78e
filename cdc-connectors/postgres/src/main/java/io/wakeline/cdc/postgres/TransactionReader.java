package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.io.ByteReader;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns the stream into whole transactions and keeps our position, which is only ever the end of a commit or a point
 * that the server has confirmed between transactions. Rows' own positions go backwards and repeat, and are never used.
 */
final class TransactionReader implements AutoCloseable {
    private static final int MESSAGES_PER_POLL = 1024;
    /** While only other tables change, the position is stored this often, so that the slot can follow. */
    private static final long ADVANCE_NANOS = Duration.ofSeconds(1).toNanos();

    private final Supplier<ReplicationStream> connect;
    private final TableTracker tracker;
    private final String barrierPrefix;
    private PgOutput decoder;
    private @Nullable ReplicationStream stream;
    private long position;
    private long passed;
    private long durable;
    private long lastAdvance = System.nanoTime();

    // The open transaction. It is begun in the log only once it turns out to hold something.
    private @Nullable Instant committedAt;
    private long commit;
    private boolean begun;

    /** The supplier connects at {@link #position}. */
    TransactionReader(Supplier<ReplicationStream> connect, TableTracker tracker, String barrierPrefix, long position) {
        this.connect = connect;
        this.tracker = tracker;
        this.barrierPrefix = barrierPrefix;
        this.decoder = new PgOutput(tracker, barrierPrefix);
        this.position = position;
        this.passed = position;
    }

    long position() {
        return position;
    }

    /** Whether every transaction that committed before this position has been written. */
    boolean hasPassed(long lsn) {
        return passed >= lsn;
    }

    /** Reads up to the end of one transaction, and none that commits at the limit or later. */
    boolean poll(long limit, ChangeWriter out) {
        ReplicationStream from = stream();
        from.report();
        for (int count = 0; count < MESSAGES_PER_POLL; count++) {
            ByteReader message = from.next();
            if (message == null) {
                return committedAt == null && idle(Math.min(from.serverPosition(), limit), out);
            }
            int type = message.readByte();
            if (type == 'B') {
                commit = message.readLong();
                if (commit >= limit) {
                    passed = limit;
                    close();
                    return true;
                }
                committedAt = ReplicationStream.EPOCH.plus(message.readLong(), ChronoUnit.MICROS);
                if (tracker.reach(commit, out)) {
                    commit(position, out);
                }
            } else if (type == 'C') {
                message.skip(1 + Long.BYTES);
                end(message.readLong(), out);
                return true;
            } else if (committedAt != null) {
                if (!begun) {
                    begun = true;
                    out.begin(committedAt);
                }
                decoder.decode(type, message, commit, out);
            }
        }
        return true;
    }

    /** Commits what has been written, with the tracker's state, at a position that is not before the last. */
    void commit(long lsn, ChangeWriter out) {
        if (stream != null) {
            stream.requireNothingSkipped();
        }
        tracker.save(out);
        out.commit(Lsn.toBytes(lsn));
        position = lsn;
        passed = Math.max(passed, lsn);
    }

    void acknowledge(long lsn) {
        durable = lsn;
        if (stream != null) {
            stream.acknowledge(lsn);
        }
    }

    void keepAlive() {
        if (stream != null) {
            stream.report();
        }
    }

    ReplicationStream stream() {
        if (stream == null) {
            stream = connect.get();
            stream.acknowledge(durable);
            decoder = new PgOutput(tracker, barrierPrefix);
        }
        return stream;
    }

    /** Disconnects. Between transactions, a later poll connects again. */
    @Override
    public void close() {
        if (stream != null) {
            stream.close();
            stream = null;
        }
    }

    private void end(long lsn, ChangeWriter out) {
        committedAt = null;
        if (begun) {
            begun = false;
            commit(lsn, out);
            out.barrier(decoder.barrier());
        } else {
            idle(lsn, out);
        }
    }

    private boolean idle(long confirmed, ChangeWriter out) {
        passed = Math.max(passed, confirmed);
        if (tracker.reach(passed, out) || (passed > position && System.nanoTime() - lastAdvance > ADVANCE_NANOS)) {
            lastAdvance = System.nanoTime();
            commit(passed, out);
        }
        return false;
    }
}
