package io.wakeline.cdc.benchmarks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Commits 100 single-row transactions a second to a small table, and records how late they arrive while a large one is loaded again. */
final class PingsDuringLoad {
    /** Debezium takes its request, and marks its chunks, through a table. */
    static final String TABLES =
            Pinger.TABLE + "; create table signals (id varchar(42) primary key, type varchar(32), data varchar(2048))";

    private static final int WARM_UP = 300;

    private final Job job;
    private final List<Long> delays = new ArrayList<>();
    private final CompletableFuture<Long> done = new CompletableFuture<>();
    private int pings;
    private long rows;
    private long askedAt = Long.MAX_VALUE;
    private long endedAt = Long.MAX_VALUE;

    PingsDuringLoad(Job job) {
        this.job = job;
    }

    /** Asks for the load once the consumer is warm. Returns its rows, when every ping that was sent during it has arrived. */
    long run(Runnable askForLoad) throws SQLException {
        try (Connection connection = job.source().connect();
                PreparedStatement insert = connection.prepareStatement(
                        "insert into pings select coalesce(max(id), 0) + 1, ? from pings")) {
            for (long next = System.nanoTime(); !done.isDone(); next += 10_000_000) {
                LockSupport.parkNanos(next - System.nanoTime());
                insert.setLong(1, System.nanoTime());
                insert.execute();
                if (isTimeToAsk()) {
                    new Thread(askForLoad).start();
                }
            }
        }
        List<Long> sorted = delays.stream().sorted().toList();
        Child.print("load", (endedAt - askedAt) / 1e9);
        Child.print("p50", sorted.get(sorted.size() / 2) / 1e6);
        Child.print("longest", sorted.get(sorted.size() - 1) / 1e6);
        return done.join();
    }

    synchronized void pinged(long sent) {
        pings++;
        if (sent > endedAt) {
            done.complete(rows);
        } else if (sent > askedAt) {
            delays.add(System.nanoTime() - sent);
        }
    }

    synchronized void loaded() {
        if (++rows == job.changes()) {
            endedAt = System.nanoTime();
        }
    }

    private synchronized boolean isTimeToAsk() {
        boolean now = pings >= WARM_UP && askedAt == Long.MAX_VALUE;
        askedAt = now ? System.nanoTime() : askedAt;
        return now;
    }
}
