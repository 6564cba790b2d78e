package io.wakeline.cdc.benchmarks;

import io.wakeline.cdc.postgres.testing.TestDatabase;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Commits single-row transactions at a steady rate, each with the time at which it was sent, and records when they arrive. */
final class Pinger {
    static final String TABLE = "create table pings (id int primary key, sent bigint)";

    private final List<Long> delays = new ArrayList<>();

    private final int perSecond;

    /** For a reader of the rows that another process sends. On Linux, all processes have the same {@link System#nanoTime}. */
    Pinger(int perSecond) {
        this.perSecond = perSecond;
    }

    /** Starts after a pause in which the reader can connect. */
    Pinger(TestDatabase source, long count, int perSecond) {
        this(perSecond);
        Thread writer = new Thread(() -> {
            try (Connection connection = source.connect();
                    PreparedStatement insert = connection.prepareStatement("insert into pings values (?, ?)")) {
                long start = System.nanoTime() + 2_000_000_000L;
                for (int id = 0; id < count; id++) {
                    LockSupport.parkNanos(start + id * 1_000_000_000L / perSecond - System.nanoTime());
                    insert.setInt(1, id);
                    insert.setLong(2, System.nanoTime());
                    insert.execute();
                }
            } catch (SQLException failure) {
                throw new IllegalStateException(failure);
            }
        });
        writer.start();
    }

    void arrived(long sent) {
        delays.add(System.nanoTime() - sent);
    }

    /** The first four seconds are warm-up. The JIT is still busy in the next four, and done in the second half. */
    Figures figures() {
        List<Long> counted = delays.subList(4 * perSecond, delays.size());
        return new Figures(Map.of(
                "p50", percentile(counted, 50),
                "p99", percentile(counted, 99),
                "earlyP99", percentile(counted.subList(0, 4 * perSecond), 99),
                "lateP99", percentile(delays.subList(delays.size() / 2, delays.size()), 99)));
    }

    private static double percentile(List<Long> nanos, int percent) {
        return nanos.stream().sorted().toList().get(nanos.size() * percent / 100) / 1e6;
    }
}
