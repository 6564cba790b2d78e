package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.DirectOrigin;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerControl;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceStream;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Replaces a log whose directory was lost with a new log. Every step is idempotent, so a recovery can be rerun after a
 * crash.
 */
record Recovery(List<Publisher.Builder> publishers, Set<LogId> named) {
    /** For a log that this process's logger writes. */
    Set<LogId> ofLog(ChangeLogger.Builder logger, ChangeLog log) {
        LogId id = logger.createLog();
        Set<LogId> lost = find(id, logger.source().streams(), publishers);
        boolean hasBegun =
                log.state().filter(state -> !state.tables().isEmpty()).isPresent();
        requireLoss(hasBegun, lost);
        new Predecessors(log.directory()).add(lost);
        if (hasBegun) {
            // The new log's initial loads had no truncate.
            LoggerControl.of(log.directory()).reloadAll();
            publishers.forEach(Recovery::truncateAndLoad);
        }
        publishers.forEach(publisher -> publisher.replace(lost));
        lost.forEach(logger.source()::drop);
        StageReport.forgetFailure(log.directory());
        return lost;
    }

    /** In direct mode each instance is a log of its own. */
    Set<LogId> ofInstances(DirectOrigin origin) {
        origin.requireRecoverable();
        Set<LogId> all = new HashSet<>();
        ChangeSource source = origin.capture().source();
        for (Publisher.Builder publisher : publishers) {
            ConsumerFolder folder = origin.folder(publisher.instance());
            publisher.holdTheLog();
            boolean hasBegun = ConsumerTables.recorded(folder).isPresent();
            Set<LogId> lost = find(origin.logId(publisher.instance()), source.streams(), List.of(publisher));
            if (hasBegun && !lost.isEmpty()) {
                truncateAndLoad(publisher);
            }
            if (!hasBegun || !lost.isEmpty()) {
                publisher.replace(lost);
            }
            lost.forEach(source::drop);
            if (!hasBegun) {
                StageReport.forgetFailure(folder.path());
            }
            all.addAll(lost);
        }
        return all;
    }

    /** For instances whose logger runs in another process, and has already been recovered. */
    Set<LogId> ofReaders(ChangeLog log) {
        LogId id = log.state()
                .orElseThrow(
                        () -> new WakelineException("There is no log at " + log + " yet. Recover its logger first"))
                .id();
        Set<LogId> lost = find(id, List.of(), publishers);
        publishers.forEach(Recovery::truncateAndLoad);
        publishers.forEach(publisher -> publisher.replace(lost));
        return lost;
    }

    /**
     * With whole rows, a reload for all consumers sends only the differences. A reload for one instance always starts
     * with a truncate.
     */
    private static void truncateAndLoad(Publisher.Builder publisher) {
        publisher.reload("*.*");
    }

    /**
     * Returns the logs that the user named, and those that were stored at the same location. Any other log may belong
     * to a pipeline that is merely stopped.
     */
    private Set<LogId> find(LogId own, List<SourceStream> streams, List<Publisher.Builder> instances) {
        for (LogId log : named) {
            if (log.equals(own)
                    || streams.stream()
                            .anyMatch(stream -> stream.inUse() && stream.log().equals(log))) {
                throw new ConfigurationException(
                        "Log " + log + " is not lost: it is this pipeline's current log, or is running");
            }
        }
        Set<LogId> inSinks = instances.stream()
                .flatMap(publisher -> publisher.lostLogs(own).stream())
                .collect(Collectors.toSet());
        Set<LogId> lost = new HashSet<>(named);
        Stream.concat(
                        inSinks.stream(),
                        streams.stream().filter(stream -> !stream.inUse()).map(SourceStream::log))
                .filter(log -> log.sharesPlaceWith(own) && !log.equals(own))
                .forEach(lost::add);
        if (lost.isEmpty()) {
            ConfigurationException.throwIfAny(inSinks.stream()
                    .map(log -> "Nothing was changed. A target has been written from log " + log
                            + ", which may be another pipeline's. If that log belongs to this pipeline, run: "
                            + Remedies.recover(log))
                    .toList());
        }
        return lost;
    }

    private static void requireLoss(boolean hasBegun, Set<LogId> lost) {
        if (hasBegun && lost.isEmpty()) {
            throw new ConfigurationException(
                    "This log is in use, and neither the source nor a target shows a lost log. To load every table again, run: "
                            + Remedies.reloadAll());
        }
    }
}
