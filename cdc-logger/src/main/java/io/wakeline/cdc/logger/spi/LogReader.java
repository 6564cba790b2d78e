package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.HistoryDeletedException;
import io.wakeline.cdc.logger.internal.read.GroupReader;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads log entries in commit order, by merging the groups that contain the wanted tables. It reads up to a given
 * {@link LogState} and never waits for more. A state always ends between transactions, so the reader never stops inside
 * one. Not thread-safe.
 */
public final class LogReader implements AutoCloseable {
    private final ChangeLog log;
    private final Predicate<TableSchema> wanted;
    private final String consumer;
    private final long notBefore;
    private final Map<Integer, GroupReader> groups = new HashMap<>();
    /** The groups that have an entry ready, except {@link #current}. */
    private final PriorityQueue<GroupReader> ready =
            new PriorityQueue<>(Comparator.comparing(group -> group.head().position()));

    private LogState state;
    private @Nullable GroupReader current;

    private LogReader(ChangeLog log, LogState state, String consumer, Predicate<TableSchema> wanted, long notBefore) {
        this.consumer = consumer;
        this.log = log;
        this.state = state;
        this.wanted = wanted;
        this.notBefore = notBefore;
    }

    /**
     * Opens a reader of the entries after the position {@code after}, starting with the first transaction that
     * committed at or after the time {@code from}.
     */
    public static LogReader open(
            ChangeLog log, LogState state, Predicate<TableSchema> wanted, Position after, Instant from) {
        return open(log, state, "", wanted, after, from);
    }

    /**
     * Opens a reader for a named consumer. Unlike an unnamed reader, it also receives the loads addressed only to that
     * consumer.
     */
    public static LogReader open(
            ChangeLog log,
            LogState state,
            String consumer,
            Predicate<TableSchema> wanted,
            Position after,
            Instant from) {
        state.check(after);
        LogReader reader = new LogReader(log, state, consumer, wanted, Micros.of(from));
        try {
            reader.openGroups(after);
            reader.prime();
            return reader;
        } catch (RuntimeException failure) {
            reader.close();
            throw failure;
        }
    }

    /** Returns the earliest position after which the log still has every change of the wanted tables. */
    public static Position oldest(LogState state, Predicate<TableSchema> wanted) {
        return state.endOf(groupsOf(state, wanted).stream()
                .mapToLong(group -> state.groups().get(group).deletedThrough())
                .reduce(0, Math::max));
    }

    /** Returns the state up to which this reader reads. */
    public LogState state() {
        return state;
    }

    /** Returns the next entry, or null once the end of {@link #state} is reached. */
    public @Nullable LogEntry next() {
        GroupReader last = current;
        if (last != null && last.advance(state)) {
            GroupReader rival = ready.peek();
            if (rival == null || last.head().position().compareTo(rival.head().position()) < 0) {
                return last.head();
            }
            ready.add(last);
        }
        current = ready.poll();
        return current == null ? null : current.head();
    }

    /** Extends the reader to a later state. Call it only after {@link #next} has returned null. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut: states share the list while no table changes.
    public void extendTo(LogState later) {
        Position end = state.end();
        later.check(end);
        boolean sameTables = later.tables() == state.tables();
        state = later;
        if (!sameTables) {
            openGroups(end);
        }
        prime();
    }

    @Override
    public void close() {
        groups.values().forEach(GroupReader::close);
        groups.clear();
    }

    private void openGroups(Position after) {
        for (int number : groupsOf(state, wanted)) {
            if (!groups.containsKey(number)) {
                LoggedGroup group = state.groups().get(number);
                if (group.deletedThrough() > after.completedTransaction() && group.deletedTime() >= notBefore) {
                    throw new HistoryDeletedException(group);
                }
                boolean inside = after.completedTransaction() < after.transaction();
                SeekTarget target =
                        new SeekTarget(after.completedTransaction() + 1, inside ? after.index() : 0, notBefore);
                groups.put(
                        number,
                        new GroupReader(
                                log.frames(number, target),
                                wanted,
                                audience -> audience.includes(consumer),
                                after,
                                notBefore));
            }
        }
    }

    private void prime() {
        for (GroupReader group : groups.values()) {
            if (group.advance(state)) {
                ready.add(group);
            }
        }
    }

    private static Set<Integer> groupsOf(LogState state, Predicate<TableSchema> wanted) {
        Set<Integer> groups = new TreeSet<>();
        state.tables().stream()
                .filter(table -> wanted.test(table.schema()))
                .forEach(table -> groups.addAll(table.groups()));
        return groups;
    }
}
