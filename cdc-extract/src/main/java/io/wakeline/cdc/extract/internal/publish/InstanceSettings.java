package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.extract.internal.read.Start;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.CommitTiming;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that one publisher was built with.
 *
 * @param transactions it commits after this many, or after the latency, whichever comes first
 * @param steps its filters and transforms, which give null for a change that is left out
 * @param transforms whether any of those is a transform
 */
public record InstanceSettings(
        String name,
        Origin origin,
        ConsumerFolder folder,
        Selection selection,
        Start start,
        boolean toldToStart,
        ChangeSink sink,
        long transactions,
        Duration latency,
        List<Function<Change, @Nullable Change>> steps,
        boolean transforms,
        boolean reloadsAtStart,
        Optional<DeadLetterSink> deadLetters,
        LostLogs lostLogs) {
    CommitTiming timing() {
        return CommitTiming.of(sink);
    }

    /** A transform may change the values that a partition's bounds speak of. */
    Needs needs() {
        return new Needs(
                sink.keepsState() ? Needs.Kind.COPY : Needs.Kind.EVENTS, this::canFollow, sink.handlesCascades());
    }

    private boolean canFollow(TableNotice notice) {
        try {
            return (!transforms || notice.kind() == TableNotice.Kind.SCHEMA)
                    && ChangeSink.Reloading.canFollow(sink, notice);
        } catch (IOException failure) {
            throw WakelineException.cannot("ask the sink of instance " + name + " about " + notice, failure);
        }
    }

    @Nullable
    Change reshape(Change change) {
        Change result = change;
        for (int step = 0; step < steps.size() && result != null; step++) {
            result = steps.get(step).apply(result);
        }
        return result;
    }
}
