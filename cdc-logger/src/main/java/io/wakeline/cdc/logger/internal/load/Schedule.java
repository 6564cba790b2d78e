package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Decides which of the tables that need a load goes next. It outlives sessions, and is owned by the capture thread. */
public final class Schedule {
    /** Small tables share a snapshot. The number is limited because each takes a lock on itself and on each index. */
    private static final int TABLES_PER_READING = 32;

    /**
     * Limits concurrent large loads: a target needs space for a second copy of each loading table, and cannot show a
     * table until it has all of it.
     */
    private static final int LARGE_AT_ONCE = 2;

    /** A load that has been blocked this long no longer counts toward {@link #LARGE_AT_ONCE}. */
    private static final Duration STUCK_AFTER = Duration.ofSeconds(5);

    private static final int WAITING_IN_STATUS = 20;
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(1);
    private static final Duration AFTER_FAILURE = Duration.ofMinutes(1);
    private static final Duration LONGEST_COOLDOWN = Duration.ofMinutes(10);
    private static final int LONGEST_COOLDOWN_IN_LOADS = 100;

    /** What is known of a table's present load. */
    private static final class QueuedLoad {
        final Backoff retries = new Backoff();
        final Stopwatch begun = Stopwatch.createUnstarted();
        Deadline retry = Deadline.now();
        Deadline stuck = Deadline.never();
        String obstacle = "";
        long rowSize = 1;
        boolean large;
    }

    /** Full loads of a table and loads of its partitions back off independently. */
    private record Kind(TableName table, boolean whole) {}

    /** How long the next automatic load must wait, and until when it counts as a repeat. */
    private record Cooldown(int factor, Deadline until, Deadline forgotten) {}

    private record Failure(String finding, Deadline until) {}

    private final CapturedTables tables;
    private final BooleanSupplier awaited;
    private final Map<TableName, Failure> failures = new HashMap<>();
    private final Map<TableName, QueuedLoad> queue = new LinkedHashMap<>();
    private final Map<Kind, Cooldown> cooldowns = new HashMap<>();
    private final Set<TableName> running = new HashSet<>();

    /** The supplier says whether anybody is waiting for the loads to end. */
    public Schedule(CapturedTables tables, BooleanSupplier awaited) {
        this.awaited = awaited;
        this.tables = tables;
    }

    /** Sets the tables that need a load and can be loaded, and returns those that were not queued before. */
    List<TableName> plan(Set<TableName> wanted) {
        queue.keySet().retainAll(wanted);
        cooldowns.values().removeIf(cooldown -> cooldown.forgotten().passed());
        List<TableName> added = wanted.stream()
                .filter(table -> queue.putIfAbsent(table, new QueuedLoad()) == null)
                .toList();
        running.clear();
        wanted.stream()
                .filter(table -> tables.find(table) != null
                        && tables.require(table).load().isPresent())
                .forEach(running::add);
        return added;
    }

    /** Why a table cannot be loaded for now, if the source has just failed to read it. */
    public Optional<String> problem(TableName table) {
        return Optional.ofNullable(failures.computeIfPresent(
                        table, (name, failure) -> failure.until().passed() ? null : failure))
                .map(failure -> "Table " + table + " " + failure.finding() + " Its load is tried again every minute");
    }

    Set<TableName> tables() {
        return Collections.unmodifiableSet(queue.keySet());
    }

    Optional<TableLoad> due(TableName table) {
        return queue.containsKey(table) ? DueLoad.of(tables.find(table)) : Optional.empty();
    }

    /**
     * The tables for the next reading: one large table, or several that may be small. Cooldowns are ignored while a
     * caller is waiting for the loads.
     */
    Map<TableName, TableLoad> next() {
        Map<TableName, TableLoad> next = new LinkedHashMap<>();
        for (Map.Entry<TableName, QueuedLoad> each : queue.entrySet()) {
            TableName table = each.getKey();
            TableLoad load = due(table).orElse(null);
            if (load == null
                    || !each.getValue().retry.passed()
                    || (isCoolingDown(table, load) && !awaited.getAsBoolean())
                    || lacksRoom(table)
                    || failures.containsKey(table)
                    || awaitsReview(load)) {
                continue;
            }
            boolean alone = each.getValue().large || running.contains(table);
            if (!alone || next.isEmpty()) {
                next.put(table, load);
            }
            if (alone || next.size() == TABLES_PER_READING) {
                break;
            }
        }
        return next;
    }

    boolean hasRoomFor(TableName table) {
        return running.contains(table)
                || running.stream()
                                .map(queue::get)
                                .filter(queued -> queued == null || !queued.stuck.passed())
                                .count()
                        < LARGE_AT_ONCE;
    }

    /** How much memory one of the table's rows took when it was last read. */
    long rowSize(TableName table) {
        return Optional.ofNullable(queue.get(table))
                .map(queued -> queued.rowSize)
                .orElse(1L);
    }

    /** Records the outcome of reading a chunk, and moves the table to the end of the queue if it has had its turn. */
    void read(ChunkBuffer chunk) {
        QueuedLoad queued = queue.get(chunk.table());
        if (queued == null || !chunk.wasTried()) {
            return;
        }
        chunk.failure()
                .ifPresent(finding -> failures.put(chunk.table(), new Failure(finding, Deadline.after(AFTER_FAILURE))));
        queued.large |= chunk.isLarge();
        chunk.rowSize().ifPresent(size -> queued.rowSize = size);
        queued.obstacle = chunk.obstacle().orElse("");
        if (chunk.obstacle().isPresent()) {
            queued.retry = Deadline.after(queued.retries.next()).orEarlier(Deadline.after(LONGEST_RETRY));
            queued.stuck = queued.stuck.orEarlier(Deadline.after(STUCK_AFTER));
        } else {
            queued.retries.reset();
            queued.stuck = Deadline.never();
        }
        moveToBackOfQueue(chunk.table());
    }

    void moveToBackOfQueue(TableName table) {
        Optional.ofNullable(queue.remove(table)).ifPresent(queued -> queue.put(table, queued));
    }

    boolean hasObstacles() {
        return queue.values().stream().anyMatch(queued -> !queued.obstacle.isEmpty());
    }

    void begun(TableName table) {
        running.add(table);
        Optional.ofNullable(queue.get(table))
                .ifPresent(queued -> queued.begun.reset().start());
    }

    /**
     * Records the end of a load. After an automatic load, the next one waits as long as this one took. Each repeat
     * doubles the wait, so a table that keeps becoming stale soon spends only a hundredth of the time loading.
     */
    void ended(TableName table, TableLoad load) {
        running.remove(table);
        QueuedLoad queued = queue.remove(table);
        if (queued != null && load.cause().isUnasked()) {
            cooldowns.compute(new Kind(table, load.bounds().isAll()), (kind, before) -> {
                int factor = before == null ? 1 : Math.min(2 * before.factor(), LONGEST_COOLDOWN_IN_LOADS);
                Deadline until = Deadline.after(queued.begun.elapsed().multipliedBy(factor))
                        .orEarlier(Deadline.after(LONGEST_COOLDOWN));
                return new Cooldown(factor, until, Deadline.after(until.left().plus(LONGEST_COOLDOWN)));
            });
        }
        if (queued != null && DueLoad.of(tables.find(table)).isPresent()) {
            queue.put(table, new QueuedLoad());
        }
    }

    /** The loads that have begun, and the first of those that wait. */
    List<LoadStatus> status() {
        return Stream.concat(
                        running.stream().sorted(),
                        queue.keySet().stream()
                                .filter(table -> !running.contains(table))
                                .limit(WAITING_IN_STATUS))
                .filter(table -> !tables.registrations().hasOnlyEvents(table))
                .flatMap(table -> due(table).stream()
                        .flatMap(load -> Stream.concat(Stream.of(status(table, load)), queuedBehind(table, load))))
                .toList();
    }

    /** Lists the requests that wait behind this load. A load for everyone satisfies every request. */
    private Stream<LoadStatus> queuedBehind(TableName name, TableLoad due) {
        LoggedTable table = tables.find(name);
        return table == null
                        || (due.cursor() instanceof LoadCursor.Start
                                && due.bounds().isAll())
                ? Stream.empty()
                : DueLoad.requests(table).entrySet().stream()
                        .map(request -> new LoadStatus(
                                name,
                                "",
                                List.of(request.getKey()),
                                request.getValue().toString(),
                                0,
                                OptionalLong.empty(),
                                "another load of the table comes first"));
    }

    private LoadStatus status(TableName table, TableLoad load) {
        String waiting = isCoolingDown(table, load)
                ? "it was loaded a short while ago"
                : lacksRoom(table)
                        ? LARGE_AT_ONCE + " other tables are loading"
                        : requireNonNull(queue.get(table)).obstacle;
        return new LoadStatus(
                table,
                load.bounds().isAll() ? "" : load.bounds().toString(),
                load.isForStore() ? List.of() : List.copyOf(load.audience().names()),
                load.reason(),
                load.rows(),
                load.estimate() == 0 ? OptionalLong.empty() : OptionalLong.of(Math.max(load.estimate(), load.rows())),
                waiting);
    }

    /** Whether the load must wait for a survey, which may find the table too large to reload automatically. */
    private boolean awaitsReview(TableLoad load) {
        return tables.needsReview()
                && load.bounds().isAll()
                && load.cause().isUnasked()
                && load.cursor() instanceof LoadCursor.Start;
    }

    private boolean lacksRoom(TableName table) {
        return requireNonNull(queue.get(table)).large && !hasRoomFor(table);
    }

    private boolean isCoolingDown(TableName table, TableLoad load) {
        Cooldown cooldown = cooldowns.get(new Kind(table, load.bounds().isAll()));
        return cooldown != null
                && !cooldown.until().passed()
                && load.cause().isUnasked()
                && load.cursor() instanceof LoadCursor.Start;
    }
}
