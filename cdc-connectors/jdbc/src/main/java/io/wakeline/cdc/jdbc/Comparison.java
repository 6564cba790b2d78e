package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeSource;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * The result of comparing a source's rows with those of a {@link JdbcSink}'s target.
 *
 * <p>Both sides are read and summed by ranges of their keys' hashes, which no collation affects; only ranges that differ
 * are read again, key by key. A key that the log shows to have changed since the target's checkpoint is on its way, and is
 * no difference. So while the logger runs, writes to the source raise no false alarm.
 *
 * @param differences for each table that has any, its first thousand differing keys
 * @param inFlight how many keys differed only because changes to them are on their way
 * @param skipped tables that were loaded, truncated or altered meanwhile, and so could not be judged
 */
public record Comparison(long rows, Map<TableName, List<String>> differences, long inFlight, List<TableName> skipped) {
    public static Comparison run(Path directory, ChangeSource source, String instance, JdbcSink sink) {
        return run(directory, source, instance, sink, (done, total) -> {});
    }

    /** Reports how many tables are done, and how many there are. */
    public static Comparison run(
            Path directory, ChangeSource source, String instance, JdbcSink sink, BiConsumer<Long, Long> progress) {
        try (Session session = sink.target().connect()) {
            try {
                return new Comparer(directory, source, sink.target(), session).run(instance, progress);
            } catch (SQLException failure) {
                throw session.translate(failure, "comparing");
            }
        }
    }

    public boolean isEqual() {
        return differences.isEmpty();
    }
}
