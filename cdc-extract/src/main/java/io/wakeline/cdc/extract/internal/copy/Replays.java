package io.wakeline.cdc.extract.internal.copy;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.CommitFirstException;
import io.wakeline.cdc.spi.CommitTiming;
import io.wakeline.cdc.spi.ReplayException;
import org.jspecify.annotations.Nullable;

/** State that the engine keeps when its sink is reopened: where to commit early, and how often it has replayed. */
public final class Replays {
    /** A replay should remove its own cause, so a cause that recurs this often is permanent. */
    private static final int MAX_REPLAYS = 5;

    private record EarlyCommit(Position after, CommitTiming.Need need) {}

    /** The reasons for the replays since the last commit. */
    private final Multiset<String> reasons = HashMultiset.create();

    private @Nullable EarlyCommit planned;
    private CommitTiming.Need need = CommitTiming.Need.NONE;
    private @Nullable Position last;
    private @Nullable Position endOfPrevious;

    public void opened() {
        need = CommitTiming.Need.NONE;
        last = null;
        endOfPrevious = null;
    }

    /** Positions are compared without their epochs, since direct mode starts a new epoch each time it is opened. */
    public void applied(Position position) {
        if (last != null && last.transaction() != position.transaction()) {
            endOfPrevious = last;
        }
        last = position;
        if (planned != null && planned.after().compareTo(position) == 0) {
            need = planned.need();
            planned = null;
        }
    }

    public CommitTiming.Need need() {
        return need;
    }

    public void committed() {
        need = CommitTiming.Need.NONE;
        reasons.clear();
    }

    /** Plans a commit before the entry at this position or, if that is enough, before its transaction. */
    public WakelineException commitBefore(Position position, CommitFirstException first) {
        Position before = requireNonNull(last);
        planned = first.transaction() == position.transaction()
                ? new EarlyCommit(before, CommitTiming.Need.NOW)
                : new EarlyCommit(
                        before.transaction() == position.transaction() ? requireNonNull(endOfPrevious) : before,
                        CommitTiming.Need.AFTER_TRANSACTION);
        return counted(new ReplayException(String.valueOf(first.getMessage())));
    }

    /** Every replay passes through here, so that none repeats for ever. */
    public WakelineException counted(ReplayException replay) {
        if (reasons.add(String.valueOf(replay.getMessage()), 1) < MAX_REPLAYS) {
            return replay;
        }
        reasons.clear();
        return new WakelineException("The sink has started over " + MAX_REPLAYS
                + " times without a commit, for the same reason: " + replay.getMessage()
                + " If something else keeps altering the target, stop that. Then start the instance again");
    }
}
