package io.wakeline.cdc.benchmarks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Commits 1,000 single-row transactions a second, each with the time at which it was sent, and records when they arrive. */
final class Pinger {
    static final String TABLE = "create table pings (id int primary key, sent bigint)";

    private final List<Long> delays = new ArrayList<>();

    /** Starts after a pause in which the reader can connect. */
    Pinger(Job job) {
        Thread writer = new Thread(() -> {
            try (Connection connection = job.source().connect();
                    PreparedStatement insert = connection.prepareStatement("insert into pings values (?, ?)")) {
                long start = System.nanoTime() + 2_000_000_000L;
                for (int id = 0; id < job.changes(); id++) {
                    LockSupport.parkNanos(start + id * 1_000_000L - System.nanoTime());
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
    void print() {
        List<Long> counted = delays.subList(4000, delays.size());
        Child.print("p50", percentile(counted, 50));
        Child.print("p99", percentile(counted, 99));
        Child.print("earlyP99", percentile(counted.subList(0, 4000), 99));
        Child.print("lateP99", percentile(delays.subList(delays.size() / 2, delays.size()), 99));
    }

    private static double percentile(List<Long> nanos, int percent) {
        return nanos.stream().sorted().toList().get(nanos.size() * percent / 100) / 1e6;
    }
}
