package io.wakeline.cdc.extract.internal.read;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.logger.spi.Feed;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** During a load, reports a consumer's position to the logger, so that the load does not run ahead of the consumer. */
final class LoadPacer {
    private static final Duration INTERVAL = Duration.ofMillis(5);

    private final Feed feed;
    private final Consumer<OptionalLong> reading;
    private List<LoggedTable> seen = List.of();
    private boolean loading;
    private OptionalLong reported = OptionalLong.empty();
    private Deadline next = Deadline.now();

    /** Clears any position that a killed run left behind. */
    LoadPacer(Feed feed, Consumer<OptionalLong> reading) {
        this.feed = feed;
        this.reading = reading;
        reading.accept(reported);
    }

    /** Called between transactions. */
    @SuppressWarnings("ReferenceEquality") // The identity check is only an optimization.
    void report() {
        if (!feed.pacesLoads()) {
            return;
        } else if (feed.tables() != seen) {
            seen = feed.tables();
            loading = seen.stream().anyMatch(table -> table.load().isPresent());
        }
        if (!loading) {
            close();
        } else if (next.passed() || feed.peek() == null) {
            next = Deadline.after(INTERVAL);
            report(OptionalLong.of(feed.checkpoint()
                    .position()
                    .map(Position::completedTransaction)
                    .orElse(0L)));
        }
    }

    void close() {
        report(OptionalLong.empty());
    }

    private void report(OptionalLong transaction) {
        if (!transaction.equals(reported)) {
            reported = transaction;
            reading.accept(transaction);
        }
    }
}
