package io.wakeline.cdc.postgres;

/**
 * The WAL between the slot's position and ours, which the log already holds. It is streamed again and discarded, to
 * verify that it still ends with the log's last transaction.
 */
final class Overlap {
    private final SourcePosition position;
    private boolean lastIsDue;
    private boolean over;

    Overlap(long slot, SourcePosition position) {
        this.position = position;
        this.over = slot >= position.lsn();
        this.lastIsDue = position.lastCommit() >= slot;
    }

    /** The slot must not advance until this is true, or a restart would skip the check. */
    boolean isOver() {
        return over;
    }

    /** Notes that the server has sent every commit before this position. */
    void reach(long lsn) {
        if (!over && lsn >= position.lsn()) {
            require(!lastIsDue);
            over = true;
        }
    }

    /** Checks a non-empty transaction of the overlap. */
    void see(long commit, long time) {
        boolean last = commit == position.lastCommit() && time == position.lastTime();
        require(last || commit < position.lastCommit());
        lastIsDue &= !last;
    }

    private static void require(boolean same) {
        if (!same) {
            throw Gaps.of(
                    "The server's history differs from the log's, as after a restore, so the log holds commits that the server lacks");
        }
    }
}
