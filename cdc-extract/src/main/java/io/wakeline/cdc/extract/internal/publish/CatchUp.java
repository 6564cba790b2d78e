package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.FeedReader;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers the callers that wait until an instance has caught up. Its methods are called between transactions. */
final class CatchUp {
    private final FeedReader feed;
    private final ConsumerTables tables;
    private final InstanceProgress progress;
    private int loadRequests;
    private long awaited;
    private @Nullable BooleanSupplier barrier;

    CatchUp(FeedReader feed, ConsumerTables tables, InstanceProgress progress) {
        this.feed = feed;
        this.tables = tables;
        this.progress = progress;
    }

    /** Whether a caller is waiting, and the feed has delivered everything that was committed before the wait began. */
    boolean isReached() {
        if (barrier == null && progress.requestedBarrier() > awaited) {
            awaited = progress.requestedBarrier();
            feed.takeRequests();
            barrier = feed.source().barrier();
        }
        if (tables.requests() > loadRequests) {
            progress.loadsRequested(tables.requests() - loadRequests);
            loadRequests = tables.requests();
            // The barrier has to come after those loads.
            barrier = barrier == null ? null : feed.source().barrier();
        }
        return barrier != null && barrier.getAsBoolean();
    }

    /** Ends the wait, once the sink has committed. */
    void confirm() {
        barrier = null;
        progress.confirm(
                awaited,
                Stream.concat(feed.source().problems().stream(), tables.problems().stream())
                        .toList());
    }
}
