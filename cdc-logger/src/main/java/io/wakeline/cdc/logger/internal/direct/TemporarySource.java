package io.wakeline.cdc.logger.internal.direct;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourceLease;
import io.wakeline.cdc.spi.SourceSession;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A source whose stream belongs to this process alone, and ends with its connection. Capture starts afresh with each session, so every table
 * is loaded again after any gap.
 *
 * @param selection a hash of what it captures, as for {@link ChangeSource#temporary}
 */
public record TemporarySource(ChangeSource original, LogId group, int selection) implements ChangeSource {
    public TemporarySource {
        // Fails early if the source has no temporary streams.
        original.temporary(group, selection);
    }

    /** Returns a copy whose selection also depends on these settings, each of which must print the same in every process. */
    public TemporarySource selecting(Stream<?> settings) {
        return new TemporarySource(
                original,
                group,
                31 * selection
                        + settings.map(String::valueOf)
                                .collect(Collectors.toSet())
                                .hashCode());
    }

    private ChangeSource source() {
        return original.temporary(group, selection);
    }
    /** Nobody else wants the stream. */
    private static final class OwnLease implements SourceLease {
        @Override
        public boolean tryAcquire() {
            return true;
        }

        @Override
        public void seize() {}

        @Override
        public boolean renew() {
            return true;
        }

        @Override
        public Duration renewalInterval() {
            return Duration.ofDays(1);
        }

        @Override
        public Status status() {
            return new Status(Optional.empty(), OptionalLong.empty(), false);
        }

        @Override
        public void close() {}
    }

    @Override
    public SourceSession open(SourceContext context) {
        return source().open(context);
    }

    @Override
    public boolean mayRollBack() {
        return original.mayRollBack();
    }

    @Override
    public List<TableName> eventTables() {
        return original.eventTables();
    }

    @Override
    public SourceLease lease(LogId log) {
        return new OwnLease();
    }

    @Override
    public void drop(LogId log) {
        source().drop(log);
    }
}
