package io.wakeline.cdc.extract.internal.monitor;

import io.wakeline.cdc.extract.Alarm;
import io.wakeline.cdc.extract.Snapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Derives alarms from a snapshot's metrics. */
public record Thresholds(Duration lag, Duration silence, long retainedBytes, Map<String, Duration> instanceLags) {
    public Snapshot judge(Snapshot snapshot) {
        List<Alarm> alarms = new ArrayList<>();
        snapshot.logger()
                .ifPresentOrElse(
                        logger -> judge(logger, snapshot, alarms),
                        () -> silence(snapshot, Optional.empty()).ifPresent(alarms::add));
        long retained = snapshot.source()
                .map(source -> source.retainedBytes().orElse(0))
                .orElse(0L);
        if (retained > retainedBytes) {
            alarms.add(new Alarm(
                    Alarm.Kind.SOURCE_RETENTION,
                    "logger",
                    "The source retains " + retained
                            + " bytes of its log. Look for a long transaction there, or a slow "
                            + (snapshot.logger().isPresent() ? "logger" : "instance")));
        }
        for (Snapshot.Instance instance : snapshot.instances()) {
            Snapshot.Activity activity = instance.activity();
            if (activity.state() == Snapshot.State.FAILED || activity.state() == Snapshot.State.DEAD) {
                alarms.add(new Alarm(
                        Alarm.Kind.INSTANCE_FAILED,
                        instance.name(),
                        "Instance " + instance.name() + " is not running. "
                                + instance.former().or(activity::lastError).orElse("It died")));
            }
            instance.problems().forEach(problem -> alarms.add(new Alarm(Alarm.Kind.TABLE, problem, problem)));
            if (snapshot.logger().isEmpty() && activity.state() == Snapshot.State.RETRYING) {
                // Without a local log, the lag cannot be measured.
                alarms.add(new Alarm(
                        Alarm.Kind.INSTANCE_LAG,
                        instance.name(),
                        "Instance " + instance.name() + " is held up. "
                                + activity.lastError().orElse("")));
            } else if (instance.waiting().compareTo(instanceLags.getOrDefault(instance.name(), lag)) > 0) {
                alarms.add(new Alarm(
                        Alarm.Kind.INSTANCE_LAG,
                        instance.name(),
                        "Instance " + instance.name() + " is "
                                + (snapshot.logger().isPresent()
                                        ? instance.transactionsBehind() + " transactions "
                                        : "")
                                + "behind, and the oldest change has waited "
                                + instance.waiting().toSeconds() + " s. "
                                + activity.lastError()
                                        .filter(error -> activity.state() != Snapshot.State.FAILED)
                                        .or(instance::former)
                                        .orElse("Check its target")));
            }
        }
        return new Snapshot(
                snapshot.taken(), snapshot.source(), snapshot.logger(), snapshot.instances(), List.copyOf(alarms));
    }

    private Optional<Alarm> silence(Snapshot snapshot, Optional<String> error) {
        return snapshot.source()
                .map(source -> Duration.between(source.lastContact(), snapshot.taken()))
                .filter(quiet -> quiet.compareTo(silence) > 0)
                .map(quiet -> new Alarm(
                        Alarm.Kind.SOURCE_SILENT,
                        "logger",
                        "The source has been silent for " + quiet.toSeconds() + " s. " + error.orElse("")));
    }

    private void judge(Snapshot.Log logger, Snapshot snapshot, List<Alarm> alarms) {
        BiConsumer<Alarm.Kind, String> raise = (kind, message) -> alarms.add(new Alarm(kind, "logger", message));
        Optional<String> error = logger.activity().lastError();
        switch (logger.activity().state()) {
            case STOPPED ->
                raise.accept(
                        Alarm.Kind.LOGGER_STOPPED,
                        "The logger is not running. Unless it was dropped, the source retains its changes");
            case FAILED, DEAD ->
                raise.accept(Alarm.Kind.LOGGER_FAILED, "The logger is not running. " + error.orElse("It died"));
            case PAUSED -> raise.accept(Alarm.Kind.LOGGER_PAUSED, error.orElse(""));
            default -> silence(snapshot, error).ifPresent(alarms::add);
        }
        logger.activity()
                .lag()
                .filter(behind -> behind.compareTo(lag) > 0)
                .ifPresent(behind -> raise.accept(
                        Alarm.Kind.LOGGER_LAG, "The logger is " + behind.toSeconds() + " s behind the source"));

        logger.problems().forEach(problem -> alarms.add(new Alarm(Alarm.Kind.TABLE, problem, problem)));
    }
}
