package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableNotice;
import java.time.Duration;

/** Lets a {@link ChangeSink} or a {@link TableSink} that implements it have a say in when it commits. */
public interface CommitTiming {
    /** That of a sink which does not implement this. */
    CommitTiming DEFAULT = new CommitTiming() {};

    /** Whether a sink wants its commit early. */
    enum Need {
        NONE,
        AFTER_TRANSACTION,
        /** Inside a source transaction too, wherever a restart can go on from. */
        SOON,
        /** It cannot hold more, even if that splits a source transaction. */
        NOW
    }

    /** How long a change may wait for its commit, unless the publisher is told otherwise. */
    default Duration flushLatency() {
        return Duration.ofMillis(200);
    }

    /** Asked after each change and notice. */
    default Need commitNeed() {
        return Need.NONE;
    }

    /** Whether it wants a commit before a transaction that starts with this notice. */
    default boolean commitsBefore(TableNotice notice) {
        return false;
    }

    /**
     * Whether it wants a commit although nothing has changed since the last one, as for upkeep that is due. It is asked every few seconds
     * or once in each {@link #flushLatency}, whichever is longer, and before the instance counts as caught up.
     */
    default boolean wantsIdleCommit() {
        return false;
    }

    /** The sink's own timing, or else the default. */
    static CommitTiming of(Object sink) {
        return sink instanceof CommitTiming own ? own : DEFAULT;
    }
}
