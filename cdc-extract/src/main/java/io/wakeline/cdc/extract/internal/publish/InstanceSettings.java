package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.extract.internal.read.Start;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.CommitTiming;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The settings of one publisher.
 *
 * @param transactions the publisher commits after this many transactions or after the latency, whichever comes first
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
        Hooks hooks,
        boolean reloadsAtStart,
        Optional<DeadLetterSink> deadLetters,
        LostLogs lostLogs) {
    CommitTiming timing() {
        return CommitTiming.of(sink);
    }

    List<String> warningsOfSink(List<LoggedTable> tables) {
        return tables.stream()
                .flatMap(table -> warningsOfSink(table.schema()).stream())
                .toList();
    }

    private List<String> warningsOfSink(TableSchema logged) {
        try {
            return selection.deliveredAs(logged).map(sink::warnings).orElse(List.of());
        } catch (ConfigurationException reportedElsewhere) {
            return List.of();
        }
    }

    Needs needs() {
        return new Needs(
                kind(),
                this::canFollow,
                sink.handlesCascades(),
                sink instanceof ChangeSink.Reloading copy && copy.mayKeepUncommitted());
    }

    Needs.Kind kind() {
        return !sink.keepsState()
                ? Needs.Kind.EVENTS
                : sink instanceof ChangeSink.Reloading ? Needs.Kind.TABLE_SINK : Needs.Kind.COPY;
    }

    private boolean canFollow(TableNotice notice) {
        try {
            return hooks.canBypass(notice, kind()) && ChangeSink.Reloading.canFollow(sink, notice);
        } catch (IOException failure) {
            throw WakelineException.cannot("ask the sink of instance " + name + " about " + notice, failure);
        }
    }
}
