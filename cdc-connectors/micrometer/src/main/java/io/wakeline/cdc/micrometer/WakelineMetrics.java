package io.wakeline.cdc.micrometer;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.extract.Alarm;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Snapshot;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/**
 * Publishes a monitor's snapshots as Micrometer meters. Meters are added and removed as tables, groups and instances
 * appear and disappear. An unknown value is reported as NaN. Closing the monitor removes all of its meters, so that a
 * later pipeline can register its own.
 */
public final class WakelineMetrics implements MeterBinder {
    private static final String COUNTER = "wakeline.changes";

    private record Key(String name, Tags tags) {}

    private record Bound(Meter meter, AtomicReference<Double> value) {}

    private final Monitor monitor;
    private final Tags common;

    /**
     * Creates a binder for a monitor.
     *
     * @param tags alternating keys and values that are added to every meter, to distinguish several pipelines in one
     *     registry
     */
    public WakelineMetrics(Monitor monitor, String... tags) {
        this.monitor = monitor;
        this.common = Tags.of(tags);
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Map<Key, Bound> bound = new HashMap<>();
        update(figures(monitor.snapshot()), bound, registry);
        monitor.onSnapshot(snapshot -> update(figures(snapshot), bound, registry));
        monitor.onClose(() -> update(Map.of(), bound, registry));
    }

    @SuppressWarnings("ReferenceEquality") // Meter.equals compares only names and tags.
    private void update(Map<Key, Double> figures, Map<Key, Bound> bound, MeterRegistry registry) {
        bound.forEach((key, gone) -> {
            // A later pipeline may have registered its own meter under that name.
            if (!figures.containsKey(key) && registered(key, registry).anyMatch(meter -> meter == gone.meter())) {
                registry.remove(gone.meter());
            }
        });
        bound.keySet().retainAll(figures.keySet());
        figures.forEach((key, figure) -> bound.computeIfAbsent(key, unused -> register(key, registry))
                .value()
                .set(figure));
    }

    private Stream<Meter> registered(Key key, MeterRegistry registry) {
        return registry.find(key.name()).tags(common.and(key.tags())).meters().stream();
    }

    /**
     * First removes any earlier pipeline's meter with the same name, which the registry would keep although nothing
     * updates it.
     */
    private Bound register(Key key, MeterRegistry registry) {
        registered(key, registry).forEach(registry::remove);
        AtomicReference<Double> value = new AtomicReference<>(0.0);
        Tags tags = common.and(key.tags());
        return new Bound(
                key.name().equals(COUNTER)
                        ? FunctionCounter.builder(key.name(), value, held -> requireNonNull(held.get()))
                                .tags(tags)
                                .register(registry)
                        : Gauge.builder(key.name(), value::get).tags(tags).register(registry),
                value);
    }

    private static Map<Key, Double> figures(Snapshot snapshot) {
        Map<Key, Double> figures = new HashMap<>();
        for (Alarm.Kind kind : Alarm.Kind.values()) {
            put(figures, "alarms", Tags.of("kind", kind.name().toLowerCase(Locale.ROOT)), (double)
                    snapshot.alarms().stream()
                            .filter(alarm -> alarm.kind() == kind)
                            .count());
        }
        snapshot.source().ifPresent(source -> {
            put(
                    figures,
                    "source.silence.seconds",
                    Tags.empty(),
                    seconds(Duration.between(source.lastContact(), snapshot.taken())));
            put(
                    figures,
                    "source.retained.bytes",
                    Tags.empty(),
                    source.retainedBytes().stream().asDoubleStream().findFirst().orElse(Double.NaN));
        });
        snapshot.logger().ifPresent(logger -> {
            put(figures, Tags.of("stage", "logger", "name", ""), logger.activity());
            put(figures, "log.transactions", Tags.empty(), (double) logger.lastTransaction());
            put(figures, "rowstore.bytes", Tags.empty(), (double) logger.rowStoreBytes());
            put(figures, "log.free.bytes", Tags.empty(), (double) logger.freeBytes());
            logger.groupBytes()
                    .forEach((group, bytes) -> put(figures, "log.bytes", Tags.of("group", group), (double) bytes));
        });
        for (Snapshot.Instance instance : snapshot.instances()) {
            Tags tags = Tags.of("stage", "instance", "name", instance.name());
            put(figures, tags, instance.activity());
            put(figures, "lag.transactions", tags, (double) instance.transactionsBehind());
        }
        return figures;
    }

    private static void put(Map<Key, Double> figures, Tags stage, Snapshot.Activity activity) {
        put(figures, "state", stage.and("state", activity.state().name().toLowerCase(Locale.ROOT)), 1);
        put(figures, "rate", stage, (double) activity.rate());
        put(
                figures,
                "lag.seconds",
                stage,
                activity.lag().map(WakelineMetrics::seconds).orElse(Double.NaN));
        for (LoadStatus load : activity.loads()) {
            Tags tags = stage.and(
                    "table", load.table().toString(), "cause", load.cause().replaceAll("(?s)\n.*", ""));
            put(figures, "load.rows", tags, (double) load.rows());
            put(
                    figures,
                    "load.estimated.rows",
                    tags,
                    load.estimate().stream().asDoubleStream().findFirst().orElse(Double.NaN));
        }
        activity.counts()
                .forEach((table, counts) -> counts.forEach((operation, count) -> figures.put(
                        new Key(COUNTER, stage.and("table", table.toString(), "operation", operation.toString())),
                        (double) count)));
    }

    private static void put(Map<Key, Double> figures, String name, Tags tags, double value) {
        figures.put(new Key("wakeline." + name, tags), value);
    }

    private static double seconds(Duration time) {
        return time.toMillis() / 1000.0;
    }
}
