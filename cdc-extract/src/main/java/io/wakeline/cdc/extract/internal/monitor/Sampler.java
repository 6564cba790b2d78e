package io.wakeline.cdc.extract.internal.monitor;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.GapException;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.extract.Snapshot;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.internal.status.StageReport;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.LogDamageException;
import io.wakeline.cdc.logger.spi.LogFigures;
import io.wakeline.cdc.logger.spi.LogReader;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a snapshot from a directory's files alone, so that it works the same from any process. */
public final class Sampler {
    private final Path directory;
    private final ChangeLog log;

    public Sampler(Path directory) {
        this.directory = directory;
        this.log = ChangeLog.open(directory);
    }

    /** Takes a snapshot, with no alarms. {@link Thresholds} adds those. */
    public Snapshot take(Predicate<String> configured) throws IOException {
        Optional<StageReport> report = StageReport.read(directory);
        LogFigures figures = log.state().isPresent() ? LogFigures.read(directory) : null;
        List<Snapshot.Instance> instances = new ArrayList<>();
        for (Path folder : LogFigures.consumers(directory)) {
            instances.add(instance(folder, figures, former(folder, configured)));
        }
        for (Path folder : LogFigures.consumers(directory.resolve("direct"))) {
            instances.add(instance(folder, null, former(folder, configured)));
        }
        if (figures == null) {
            return new Snapshot(Instant.now(), directSource(), Optional.empty(), instances, List.of());
        }
        Optional<StageReport.Source> source = report.map(StageReport::source);
        Optional<Duration> lag = source.filter(
                        known -> known.lagMillis() >= 0 && !report.orElseThrow().isAbandoned())
                .map(known -> Duration.ofMillis(known.lagMillis()));
        Snapshot.Activity activity = activity(report, Snapshot.State.STOPPED, lag);
        // The source keeps retaining changes while the logger is down, so the last reported size would be misleading.
        boolean down = Set.of(Snapshot.State.STOPPED, Snapshot.State.FAILED, Snapshot.State.DEAD)
                .contains(activity.state());
        return new Snapshot(
                Instant.now(),
                source.map(known -> new Snapshot.Source(
                        known.lastContact(),
                        down || known.retainedBytes() < 0
                                ? OptionalLong.empty()
                                : OptionalLong.of(known.retainedBytes()))),
                Optional.of(new Snapshot.Log(
                        activity,
                        figures.state().lastTransaction(),
                        figures.groupBytes(),
                        figures.rowStoreBytes(),
                        figures.freeBytes(),
                        source.map(StageReport.Source::problems).orElse(List.of()))),
                instances,
                List.of());
    }

    /** In direct mode, returns the oldest contact and the most retained bytes among the instances that read the source. */
    private Optional<Snapshot.Source> directSource() throws IOException {
        List<StageReport.Source> seen = LogFigures.consumers(directory.resolve("direct")).stream()
                .flatMap(folder -> StageReport.read(folder).filter(StageReport::isAlive).stream())
                .map(StageReport::source)
                .filter(known -> known.lastContact().isAfter(Instant.EPOCH))
                .toList();
        return seen.stream()
                .map(StageReport.Source::lastContact)
                .min(Comparator.naturalOrder())
                .map(contact -> new Snapshot.Source(
                        contact,
                        seen.stream()
                                .mapToLong(StageReport.Source::retainedBytes)
                                .filter(bytes -> bytes >= 0)
                                .max()));
    }

    /** Describes each instance that is no longer in the configuration. */
    public List<String> formerInstances(Predicate<String> configured) throws IOException {
        return Stream.of(LogFigures.consumers(directory), LogFigures.consumers(directory.resolve("direct")))
                .flatMap(List::stream)
                .flatMap(folder -> former(folder, configured).stream())
                .toList();
    }

    /** Ignores extractions, which write no status, and running instances, which belong to another configuration. */
    private Optional<String> former(Path folder, Predicate<String> configured) {
        String name = String.valueOf(folder.getFileName());
        boolean direct = folder.startsWith(directory.resolve("direct"));
        return configured.test(name)
                ? Optional.empty()
                : StageReport.read(folder)
                        .filter(report -> !report.isAlive())
                        .map(report -> "Instance " + name + " is not in this configuration, and still holds "
                                + (direct ? "a slot at the source" : "the log") + ". If it is gone for good, run: "
                                + (direct ? Remedies.dropDirect(name) : Remedies.drop(name)));
    }

    private Snapshot.Instance instance(Path folder, @Nullable LogFigures figures, Optional<String> former) {
        String name = String.valueOf(folder.getFileName());
        Optional<StageReport> report = StageReport.read(folder);
        if (figures == null) {
            return new Snapshot.Instance(
                    name,
                    activity(report, Snapshot.State.UNKNOWN, Optional.empty()),
                    0,
                    Duration.ofMillis(report.filter(StageReport::isAlive)
                            .map(known -> Math.max(0, known.source().lagMillis()))
                            .orElse(0L)),
                    Stream.concat(
                                    report.stream().flatMap(known -> known.source().problems().stream()),
                                    ConsumerTables.cancelled(new ConsumerFolder(folder), Set.of()).stream())
                            .distinct()
                            .toList(),
                    former);
        }
        LogState state = figures.state();
        Instant newest = state.newest();
        try {
            Optional<Position> position = LogFigures.positionOf(folder);
            long behind = Math.max(
                    0,
                    state.lastTransaction()
                            - position.map(Position::completedTransaction).orElse(0L));
            Optional<Instant> oldest = behind == 0 ? Optional.empty() : oldestAfter(name, position, state);
            Duration lag = oldest.filter(newest::isAfter)
                    .map(time -> Duration.between(time, newest))
                    .orElse(Duration.ZERO);
            return new Snapshot.Instance(
                    name,
                    activity(report, Snapshot.State.UNKNOWN, Optional.of(lag)),
                    behind,
                    oldest.map(time -> Duration.between(time, Instant.now())).orElse(Duration.ZERO),
                    ConsumerTables.cancelled(
                            new ConsumerFolder(folder),
                            state.tables().stream()
                                    .filter(LoggedTable::stale)
                                    .map(LoggedTable::name)
                                    .collect(Collectors.toSet())),
                    former);
        } catch (GapException | LogDamageException unusable) {
            return new Snapshot.Instance(
                    name,
                    new Snapshot.Activity(
                            Snapshot.State.FAILED,
                            Optional.ofNullable(unusable.getMessage()),
                            Map.of(),
                            0,
                            Optional.empty(),
                            List.of()),
                    0,
                    Duration.ZERO,
                    List.of(),
                    former);
        }
    }

    /** A notice carries the time of the commit before it, which may be long ago, so only changes count. */
    private Optional<Instant> oldestAfter(String name, Optional<Position> position, LogState state) {
        Position oldest = LogReader.oldest(state, table -> true);
        try (LogReader reader = LogReader.open(
                log,
                state,
                name,
                table -> true,
                position.filter(at -> at.compareTo(oldest) > 0).orElse(oldest),
                Instant.MIN)) {
            return Stream.generate(reader::next)
                    .takeWhile(Objects::nonNull)
                    .filter(Change.class::isInstance)
                    .map(LogEntry::committedAt)
                    .findFirst();
        }
    }

    private static Snapshot.Activity activity(
            Optional<StageReport> report, Snapshot.State otherwise, Optional<Duration> lag) {
        boolean dead = report.filter(StageReport::isAbandoned).isPresent();
        return new Snapshot.Activity(
                dead
                        ? Snapshot.State.DEAD
                        : report.map(known -> Snapshot.State.valueOf(known.state()))
                                .orElse(otherwise),
                report.map(StageReport::error).filter(error -> !error.isEmpty()),
                report.map(StageReport::counts).orElse(Map.of()),
                dead ? 0 : report.map(StageReport::rate).orElse(0L),
                lag,
                report.map(StageReport::loads).orElse(List.of()));
    }
}
