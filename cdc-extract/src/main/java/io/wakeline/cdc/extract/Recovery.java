package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceStream;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Has a new log take the place of one whose directory was lost. Each step can be repeated, so it may be run again after a crash. */
record Recovery(List<Publisher.Builder> publishers, Set<LogId> named) {
    /** For a log that this process's logger writes. */
    Set<LogId> ofLog(ChangeLogger.Builder logger, ChangeLog log) {
        LogId id = logger.createLog();
        Set<LogId> lost = find(id, logger.source(), publishers);
        boolean hasBegun =
                log.state().filter(state -> !state.tables().isEmpty()).isPresent();
        requireLoss(hasBegun, lost);
        new Predecessors(log.directory()).add(lost);
        if (hasBegun) {
            // Its first loads had no truncate.
            LoggerControl.of(log.directory()).reloadAll();
        }
        lost.forEach(logger.source()::drop);
        return lost;
    }

    /** In direct mode each instance is a log of its own. */
    Set<LogId> ofInstances(DirectOrigin origin) {
        if (origin.shared().isPresent()) {
            throw new ConfigurationException(
                    "A pipeline with a name has no directory to lose. If an instance has lost its checkpoint, run: "
                            + Remedies.dropDirect("NAME"));
        }
        Set<LogId> all = new HashSet<>();
        ChangeSource source = origin.capture().source();
        for (Publisher.Builder publisher : publishers) {
            Path folder = origin.directory(publisher.instance());
            publisher.holdTheLog();
            boolean hasBegun = ConsumerTables.recorded(folder).isPresent();
            Set<LogId> lost = find(origin.logId(publisher.instance()), source, List.of(publisher));
            if (!hasBegun) {
                new Predecessors(folder).add(lost);
            } else if (!lost.isEmpty()) {
                publisher.reload("*.*");
            }
            lost.forEach(source::drop);
            all.addAll(lost);
        }
        return all;
    }

    /** For instances whose logger is another process's, and has recovered already. */
    Set<LogId> ofReaders(ChangeLog log) {
        LogId id = log.state()
                .orElseThrow(
                        () -> new WakelineException("There is no log at " + log + " yet. Recover its logger first"))
                .id();
        return publishers.stream()
                .flatMap(publisher -> publisher.takeOver(id, named).stream())
                .collect(Collectors.toSet());
    }

    /** A stream that is being read is left alone, whoever names it. */
    private Set<LogId> find(LogId own, ChangeSource source, List<Publisher.Builder> instances) {
        Set<LogId> lost = new HashSet<>(named);
        for (SourceStream stream : source.streams()) {
            if (stream.inUse() && named.contains(stream.log())) {
                throw new ConfigurationException("Log " + stream.log() + " is not lost: its stream is being read");
            } else if (!stream.inUse()
                    && stream.log().sharesPlaceWith(own)
                    && !stream.log().equals(own)) {
                lost.add(stream.log());
            }
        }
        if (named.contains(own)) {
            throw new ConfigurationException("Log " + own + " is not lost: it is this pipeline's present one");
        }
        instances.forEach(publisher -> lost.addAll(publisher.takeOver(own, named)));
        return lost;
    }

    private static void requireLoss(boolean hasBegun, Set<LogId> lost) {
        if (hasBegun && lost.isEmpty()) {
            throw new ConfigurationException(
                    "This log is in use, and neither the source nor a target shows a lost one. To load every table again, run: "
                            + Remedies.reloadAll());
        }
    }
}
