package io.wakeline.cdc.postgres;

import io.wakeline.cdc.spi.UnreadableCommit;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Holds a streamed transaction back until other sessions can read it. A commit is in the WAL a moment before that, and for
 * as long as it waits for a synchronous standby. One snapshot answers for all that was committed before it was taken, so a
 * stream that is behind rarely has to ask.
 */
final class VisibilityGate {
    /** The lowest and highest id of the transactions that 0.2.0 had logged without knowing whether they were visible. */
    record Unconfirmed(int first, int last) {
        boolean has(int xid) {
            return xid - first >= 0 && xid - last <= 0;
        }
    }

    private final Database database;
    private Visibility snapshot;
    private Optional<Unconfirmed> unconfirmed;
    private @Nullable UnreadableCommit held;

    VisibilityGate(Database database, Optional<Unconfirmed> unconfirmed) {
        this.database = database;
        this.unconfirmed = unconfirmed;
        this.snapshot = Visibility.now(database);
    }

    /** Whether the transaction is visible. If not, it pauses briefly and returns false, and the caller must retry. */
    boolean admits(int xid, Instant committedAt) {
        if (!snapshot.sees(xid)) {
            refresh();
        }
        if (snapshot.sees(xid)) {
            held = null;
            return true;
        }
        held = held == null ? new UnreadableCommit(committedAt) : held;
        held.pause();
        return false;
    }

    /** It has to be called now and then, because transaction ids wrap around. */
    void refresh() {
        snapshot = Visibility.now(database);
        unconfirmed = unconfirmed.filter(
                ids -> !snapshot.sees(ids.last()) || snapshot.open().stream().anyMatch(ids::has));
    }

    Optional<Instant> heldBack() {
        return Optional.ofNullable(held).map(UnreadableCommit::committedAt);
    }

    /**
     * While any transaction is unconfirmed, a chunk's snapshot could miss a change that the log has, and so undo it.
     */
    Optional<Unconfirmed> unconfirmed() {
        return unconfirmed;
    }
}
