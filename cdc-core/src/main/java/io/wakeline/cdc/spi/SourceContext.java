package io.wakeline.cdc.spi;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The information and services that a source receives when it is opened. */
public interface SourceContext {
    /** Returns the log's id, which the source uses to name the objects that it creates. */
    LogId log();

    /** Returns the position and state that the source last committed, or empty on the first start. */
    Optional<SourcePoint> resumeAfter();

    /**
     * On a start without a position, returns the source's state from before the gap, if there was a gap. The source
     * uses it to avoid reusing column ids.
     */
    byte[] formerState();

    /**
     * The {@linkplain ChangeWriter#state(String, byte[]) named parts} of the state in {@link #resumeAfter} or
     * {@link #formerState}.
     */
    Map<String, byte[]> stateParts();

    /** Returns the registration that captures the table, if any. Call it on the session's thread. */
    Optional<CaptureRegistration> registration(TableName table);

    /** Returns whether the user has excluded the table from capture. Call it on the session's thread. */
    boolean excludes(TableName table);

    /**
     * Returns the rules that select the tables captured {@linkplain CaptureRegistration#eventsOnly as events}, as
     * strings to compare with an earlier result. Rules that include tables start with '+', and rules that exclude
     * tables with '-'. The set is empty if no rule includes any table. Call it on the session's thread.
     */
    Set<String> eventRules();

    /** Where a source may keep temporary files. Empty in direct mode, which may have no disk. */
    Optional<Scratch> scratch();

    /**
     * A folder for {@link io.wakeline.cdc.support.storage.SpillFile}s.
     *
     * @param reserve the bytes that must stay free on its disk, or capture pauses
     */
    record Scratch(Path folder, long reserve) {}

    /**
     * Registers an action that cancels a blocked call, which then throws a {@link RetryableException}. The action runs
     * on another thread if the session is slow to stop.
     */
    void onAbort(Runnable action);
}
