package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.extract.internal.read.Start;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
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
    boolean isDirect() {
        return origin instanceof DirectOrigin;
    }
    /** Whether the sink has no commit, so that what it was given is done with. */
    boolean isCallback() {
        try {
            return sink.getClass().getMethod("commit", Checkpoint.class).getDeclaringClass() == ChangeSink.class;
        } catch (NoSuchMethodException impossible) {
            throw new LinkageError("A sink lacks a method of its interface", impossible);
        }
    }

    /** A transform may change the values that a partition's bounds speak of. */
    Needs needs() {
        return new Needs(
                sink.keepsState() ? Needs.Kind.COPY : Needs.Kind.EVENTS,
                partition -> {
                    try {
                        return !transforms
                                && (partition.kind() == TableNotice.Kind.CASCADE || sink.replaces(partition));
                    } catch (IOException failure) {
                        throw WakelineException.cannot(
                                "ask the sink of instance " + name + " about " + partition, failure);
                    }
                },
                sink.handlesCascades());
    }

    ConsumerFolder folder() {
        return new ConsumerFolder(origin.directory(name));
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
