package io.wakeline.cdc.extract.internal.monitor;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.wakeline.cdc.extract.Snapshot;
import io.wakeline.cdc.spi.SourceLease;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Takes a snapshot of instances that have no directory, from their leases and slots alone. */
public final class SourceSampler {
    private SourceSampler() {}

    /** Takes a snapshot, with no alarms. {@link Thresholds} adds those. */
    public static Snapshot take(List<String> instances, Function<String, SourceLease.Status> source) {
        Map<String, SourceLease.Status> all = Maps.toMap(instances, source::apply);
        return new Snapshot(
                Instant.now(),
                Optional.of(new Snapshot.Source(
                        Instant.now(),
                        all.values().stream()
                                .flatMapToLong(status -> status.retainedBytes().stream())
                                .max())),
                Optional.empty(),
                instances.stream()
                        .map(name -> instance(name, requireNonNull(all.get(name))))
                        .toList(),
                List.of());
    }

    private static Snapshot.Instance instance(String name, SourceLease.Status status) {
        Snapshot.State state;
        String remark;
        if (status.holder().isEmpty()) {
            state = Snapshot.State.DEAD;
            remark = status.retainedBytes().isPresent()
                    ? "No process runs it, and the source keeps "
                            + status.retainedBytes().getAsLong() + " bytes for it"
                    : "No process runs it, and the source keeps nothing for it";
        } else if (status.streaming()) {
            state = Snapshot.State.RUNNING;
            remark = "";
        } else {
            state = status.retainedBytes().isPresent() ? Snapshot.State.RETRYING : Snapshot.State.STARTING;
            remark = "The process at " + status.holder().get() + " has it, and is not reading the source";
        }
        return new Snapshot.Instance(
                name,
                new Snapshot.Activity(
                        state,
                        Optional.of(remark).filter(text -> !text.isEmpty()),
                        Map.of(),
                        0,
                        Optional.empty(),
                        List.of()),
                0,
                Duration.ZERO,
                List.of(),
                Optional.empty());
    }
}
