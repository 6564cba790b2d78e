package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.spi.ChangeSink;

/** Says that DDL, which commits by itself, has to wait until the entry at this position is committed. */
final class CommitFirst extends RuntimeException {
    private final Position last;
    private final ChangeSink.CommitNeed need;

    CommitFirst(Position last, ChangeSink.CommitNeed need) {
        this.last = last;
        this.need = need;
    }

    /** The epoch does not count, since in direct mode each attempt has its own. */
    boolean isAfter(Position position) {
        return position.compareTo(last) == 0;
    }

    ChangeSink.CommitNeed need() {
        return need;
    }
}
