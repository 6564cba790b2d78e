package io.wakeline.cdc.extract.internal.handle;

import com.google.common.util.concurrent.Uninterruptibles;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks side by side, each after the earlier ones that share a key with it. A key belongs to no one thread, so a slow
 * one holds up no other. A single lane is the caller's own thread. For one thread, but for {@link #interrupt}.
 */
final class Lanes implements AutoCloseable {
    /** Enough for the lanes to find other keys behind a busy one, and few enough to be finished soon. */
    private static final int WAITING_PER_LANE = 16;

    /** A task counts once more for each such amount of rows. */
    private static final int BYTES_PER_PLACE = 64 << 10;

    private final @Nullable ExecutorService pool;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final int places;
    private final Semaphore room;
    private final Map<Object, CompletableFuture<Void>> latest = new HashMap<>();

    Lanes(String instance, int count) {
        Thread publisher = Thread.currentThread();
        places = count * WAITING_PER_LANE;
        room = new Semaphore(places);
        pool = count == 1
                ? null
                : Executors.newFixedThreadPool(count, work -> {
                    Thread thread = Threads.create("lane-" + instance + "-" + threads.size(), () -> {
                        Threads.workFor(publisher);
                        work.run();
                    });
                    threads.add(thread);
                    return thread;
                });
    }

    /** Waits for room. The task must not throw. One with no key runs alone, after all earlier ones. */
    void submit(Supplier<List<Object>> keys, LongSupplier bytes, Runnable task) {
        List<Object> shared = pool == null ? List.of() : keys.get();
        if (pool == null || shared.isEmpty()) {
            drain();
            task.run();
            return;
        }
        int needed = (int) Math.min(places, 1 + bytes.getAsLong() / BYTES_PER_PLACE);
        take(needed);
        CompletableFuture<Void> done = CompletableFuture.allOf(shared.stream()
                        .map(latest::get)
                        .filter(Objects::nonNull)
                        .toArray(CompletableFuture<?>[]::new))
                .thenRunAsync(task, pool)
                .whenComplete((result, rejected) -> room.release(needed));
        shared.forEach(key -> latest.put(key, done));
        if (latest.size() > 4 * places) {
            latest.values().removeIf(CompletableFuture::isDone);
        }
    }

    /** Waits until every task has ended. */
    void drain() {
        if (pool != null) {
            take(places);
            room.release(places);
        }
    }

    void interrupt() {
        threads.forEach(Thread::interrupt);
    }

    /** Waits for the tasks that have begun. Those that still wait for another are dropped. */
    @Override
    public void close() {
        if (pool != null) {
            pool.shutdown();
            Uninterruptibles.awaitTerminationUninterruptibly(pool);
            threads.forEach(thread -> Threads.awaitEnd(thread, Deadline.never()));
        }
    }

    private void take(int count) {
        try {
            room.acquire(count);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new WakelineException("Interrupted while waiting for handlers", interrupted);
        }
    }
}
