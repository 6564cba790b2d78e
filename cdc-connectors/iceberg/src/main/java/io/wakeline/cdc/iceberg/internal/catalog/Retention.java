package io.wakeline.cdc.iceberg.internal.catalog;

import static com.google.common.util.concurrent.MoreExecutors.newDirectExecutorService;

import com.google.common.collect.Streams;
import java.time.Duration;
import java.util.Comparator;
import java.util.stream.LongStream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;

/** A snapshot expires once {@code count} newer ones exist, or once it has been out of date for {@code age}. */
public record Retention(int count, Duration age) {
    /** Returns whether any snapshot has expired. Expiry reads many manifests, so it waits until a quarter more than the count exist. */
    boolean expire(Table table) {
        long[] newestFirst = Streams.stream(table.snapshots())
                .map(Snapshot::timestampMillis)
                .sorted(Comparator.reverseOrder())
                .mapToLong(time -> time)
                .toArray();
        long cutoff = System.currentTimeMillis() - age.toMillis();
        int recent = 1
                + (int) LongStream.of(newestFirst).filter(time -> time > cutoff).count();
        if (newestFirst.length <= Math.min(recent, count + count / 4L)) {
            return false;
        }
        int kept = Math.min(recent, count);
        table.expireSnapshots()
                .expireOlderThan(newestFirst[kept] + 1)
                .retainLast(kept)
                .planWith(newDirectExecutorService())
                .executeDeleteWith(newDirectExecutorService())
                .deleteWith(table.io()::deleteFile)
                .commit();
        return true;
    }
}
