package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.spi.ConsumerHold;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.SourceStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * Decides for a sink whether another log, under which it finds its instance's name, is this log's lost predecessor. It is
 * if it was kept at the same place, or if nobody reads its stream at this log's source.
 *
 * @param streams those of the source, if this process knows the source
 */
public record LostLogs(Supplier<List<SourceStream>> streams) {
    public static final LostLogs WITHOUT_SOURCE = new LostLogs(List::of);

    /** Throws if the other log seems lost, and the user has yet to recover from that. */
    boolean isReplaced(LogId other, LogId log, InstanceSettings instance) {
        if (new Predecessors(instance.folder().path()).ids().contains(other)) {
            return true;
        } else if (seemsLost(other, log)) {
            throw Predecessors.refusal(
                    "The target of instance " + instance.name() + " has been written from log " + other);
        }
        LoggerFactory.getLogger(LostLogs.class)
                .warn(
                        "The target of instance {} is also written by an instance of that name from log {}. If that is this pipeline's, from a lost directory, stop and run: {}",
                        instance.name(),
                        other,
                        Remedies.recover(other));
        return false;
    }

    /** Opens an instance's sink, and has it take over from the logs that seem lost or are named. Returns those. */
    public Set<LogId> takeOver(LogId log, InstanceSettings instance, Set<LogId> named) {
        Set<LogId> found = new HashSet<>();
        Predecessors known = new Predecessors(instance.folder().path());
        SinkContext.Source source = new SinkContext.Source() {
            @Override
            public boolean captures(List<String> fingerprint, TableName table) {
                return false;
            }

            @Override
            public boolean replaces(LogId other) {
                boolean lost = named.contains(other) || known.ids().contains(other) || seemsLost(other, log);
                if (lost) {
                    known.add(Set.of(other));
                    found.add(other);
                }
                return lost;
            }
        };
        try (ConsumerHold hold = instance.origin().hold(instance.name());
                Closeable closing = instance.sink()::close) {
            instance.sink()
                    .open(new SinkContext(
                            log, instance.name(), instance.folder().path(), source));
        } catch (IOException failure) {
            throw WakelineException.cannot("open the sink of instance " + instance.name(), failure);
        }
        return found;
    }

    private boolean seemsLost(LogId other, LogId log) {
        Optional<SourceStream> stream =
                streams.get().stream().filter(each -> each.log().equals(other)).findFirst();
        return stream.map(found -> !found.inUse()).orElseGet(() -> other.sharesPlaceWith(log));
    }
}
