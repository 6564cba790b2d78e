package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.ConfigurationException;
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
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * Decides whether another log, which has written to a sink under the same instance name, appears to be this log's lost
 * predecessor. It does if its stream at this log's source is unused, or if it has no stream and was stored at the same
 * location.
 *
 * @param streams the source's streams, if this process knows the source
 */
public record LostLogs(Supplier<List<SourceStream>> streams) {
    public static final LostLogs WITHOUT_SOURCE = new LostLogs(List::of);

    void requireNotLost(LogId other, LogId log, String instance) {
        String sign = "The target of instance " + instance + " has been written by an instance of that name from log "
                + other;
        if (!seemsLost(other, log)) {
            LoggerFactory.getLogger(LostLogs.class)
                    .warn(
                            "{}. If that is this pipeline's, from a lost directory, stop and run: {}",
                            sign,
                            Remedies.recover(other));
        } else if (other.sharesPlaceWith(log)) {
            throw Predecessors.refusal(sign);
        } else {
            throw new ConfigurationException(sign
                    + ", which captures the same source and is not running. If that is another pipeline, give this instance another name or target."
                    + " If it is this one, which has lost its directory, take the target over with: "
                    + Remedies.recover(other));
        }
    }

    /** Opens an instance's sink, and returns the logs that have written to it and appear to be lost. */
    public Set<LogId> seenBy(InstanceSettings instance, LogId log) {
        Set<LogId> found = new HashSet<>();
        SinkContext.Source source = new SinkContext.Source() {
            @Override
            public boolean captures(List<String> fingerprint, TableName table) {
                return false;
            }

            @Override
            public boolean replaces(LogId other) {
                found.add(other);
                return false;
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
        found.removeAll(new Predecessors(instance.folder().path()).ids());
        found.removeIf(other -> !seemsLost(other, log));
        return found;
    }

    private boolean seemsLost(LogId other, LogId log) {
        return streams.get().stream()
                .filter(stream -> stream.log().equals(other))
                .findFirst()
                .map(stream -> !stream.inUse())
                .orElseGet(() -> other.sharesPlaceWith(log));
    }
}
