package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableNotice;
import java.time.Duration;

/** Lets a {@link ChangeSink} or a {@link TableSink} that implements it influence when it commits. */
public interface CommitTiming {
    /** The timing used for a sink that does not implement this interface. */
    CommitTiming DEFAULT = new CommitTiming() {};

    /** How urgently a sink needs an early commit. */
    enum Need {
        /** No early commit is needed. */
        NONE,
        /** Commit at the end of the current source transaction. */
        AFTER_TRANSACTION,
        /** Commit at the next point from which a restart can resume, even inside a source transaction. */
        SOON,
        /** Commit immediately, even if that splits a source transaction, because the sink cannot buffer more. */
        NOW
    }

    /**
     * Returns how long a change may wait for its commit, unless the publisher's settings override it. The default is
     * 200 ms.
     */
    default Duration flushLatency() {
        return Duration.ofMillis(200);
    }

    /** Returns whether the sink needs an early commit. Called after each change and notice. */
    default Need commitNeed() {
        return Need.NONE;
    }

    /** Returns whether the sink wants a commit before a transaction that starts with this notice. */
    default boolean commitsBefore(TableNotice notice) {
        return false;
    }

    /**
     * Returns whether the sink wants a commit although nothing has changed since the last one, for example to run
     * maintenance. Called every few seconds or once per {@link #flushLatency}, whichever is longer, and before the
     * instance counts as caught up.
     */
    default boolean wantsIdleCommit() {
        return false;
    }

    /** Returns the sink itself if it implements this interface, and otherwise {@link #DEFAULT}. */
    static CommitTiming of(Object sink) {
        return sink instanceof CommitTiming own ? own : DEFAULT;
    }
}
