package io.wakeline.cdc.testkit;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.spi.SourceLease;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** The leases of a test source, which let several pipelines in one process take turns as processes do. */
final class TestLeases {
    private final Map<LogId, SourceLease> holders = new ConcurrentHashMap<>();

    void expireAll() {
        holders.clear();
    }

    SourceLease of(LogId log) {
        return new SourceLease() {
            @Override
            public boolean tryAcquire() {
                holders.putIfAbsent(log, this);
                return renew();
            }

            @Override
            public void seize() {
                holders.put(log, this);
            }

            @Override
            public boolean renew() {
                return equals(holders.get(log));
            }

            @Override
            public Duration renewalInterval() {
                return Duration.ofMillis(20);
            }

            /** Reports no retained bytes: the source keeps its whole history, regardless of any stream. */
            @Override
            public Status status() {
                boolean held = holders.containsKey(log);
                return new Status(held ? Optional.of("this process") : Optional.empty(), OptionalLong.empty(), held);
            }

            @Override
            public void close() {
                holders.remove(log, this);
            }
        };
    }
}
