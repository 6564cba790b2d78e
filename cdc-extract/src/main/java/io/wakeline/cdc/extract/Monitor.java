package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.monitor.Sampler;
import io.wakeline.cdc.extract.internal.monitor.SourceSampler;
import io.wakeline.cdc.extract.internal.monitor.Thresholds;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a {@link Snapshot} of a directory at a fixed interval. When an alarm is raised or clears, the monitor reports
 * that once, through SLF4J and to its listeners. It only reads files, so it can run in any process. Listeners run on
 * the monitor's thread.
 */
public final class Monitor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);

    private final Guarded lock = new Guarded();
    private final Builder settings;
    private final Thread thread;
    private final List<Consumer<Snapshot>> observers = new CopyOnWriteArrayList<>();
    private Map<List<Object>, Alarm> standing = Map.of();
    private final List<Runnable> endings = new CopyOnWriteArrayList<>();
    private boolean closed;

    private Monitor(Builder settings) {
        this.settings = settings;
        this.thread = Threads.create("monitor", this::run);
    }

    /** Returns a builder for a monitor of this directory. The monitor need not run in the logger's process. */
    public static Builder builder(Path directory) {
        return new Builder(directory);
    }

    /** Takes a snapshot now. The status that the logger and the instances report is up to a second old. */
    public Snapshot snapshot() {
        return settings.snapshot();
    }

    /** Adds an observer that receives every periodic snapshot, on the monitor's thread. */
    public void onSnapshot(Consumer<Snapshot> observer) {
        observers.add(observer);
    }

    /** Adds an action that runs when the monitor is closed, after its last snapshot. */
    public void onClose(Runnable action) {
        endings.add(action);
    }

    @Override
    public void close() {
        try (Guarded.Held held = lock.enter()) {
            closed = true;
        }
        Threads.awaitEnd(thread, Deadline.never());
        endings.forEach(Runnable::run);
        endings.clear();
    }

    private void run() {
        while (!lock.await(Deadline.after(settings.interval), () -> closed)) {
            try {
                Snapshot snapshot = snapshot();
                announce(snapshot.alarms());
                tell(observers, snapshot);
            } catch (RuntimeException failure) {
                LOG.warn("The monitor could not take a snapshot: {}", failure.toString());
            }
        }
    }

    private void announce(List<Alarm> alarms) {
        Map<List<Object>, Alarm> before = new LinkedHashMap<>(standing);
        standing = alarms.stream()
                .collect(Collectors.toMap(
                        alarm -> List.of(alarm.kind(), alarm.subject()),
                        alarm -> alarm,
                        (one, same) -> one,
                        LinkedHashMap::new));
        standing.forEach((key, alarm) -> {
            if (before.remove(key) == null) {
                LOG.warn(
                        "{}: {}",
                        alarm.kind(),
                        settings.logged.test(alarm)
                                ? "raised for the failure above"
                                        + (alarm.kind() == Alarm.Kind.INSTANCE_FAILED ? ", of " + alarm.subject() : "")
                                : alarm.message());
                tell(settings.raised, alarm);
            }
        });
        for (Alarm alarm : before.values()) {
            LOG.info("{} has cleared for {}", alarm.kind(), alarm.subject());
            tell(settings.cleared, alarm);
        }
    }

    /** A listener that throws must not prevent other listeners from running, or other alarms from being reported. */
    private static <T> void tell(List<Consumer<T>> listeners, T news) {
        for (Consumer<T> listener : listeners) {
            try {
                listener.accept(news);
            } catch (RuntimeException | AssertionError failure) {
                LOG.warn("A listener of the monitor has failed", failure);
            }
        }
    }

    /** Builds a {@link Monitor}. The defaults suit a source and consumers that run continuously. */
    public static final class Builder {
        private Sampler sampler;
        private final Set<String> configured = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        private boolean knowsInstances;
        private Predicate<Alarm> logged = alarm -> false;
        private Duration interval = Duration.ofSeconds(5);
        private Duration lag = Duration.ofMinutes(1);
        private Duration silence = Duration.ofSeconds(30);
        private long retainedBytes = 4L << 30;
        private final Map<String, Duration> instanceLags = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        private final List<Consumer<Alarm>> raised = new CopyOnWriteArrayList<>();
        private final List<Consumer<Alarm>> cleared = new CopyOnWriteArrayList<>();

        private Builder(Path directory) {
            this.sampler = new Sampler(directory);
        }

        /** Sets the time between snapshots. The default is five seconds. */
        public Builder interval(Duration time) {
            interval = time;
            return this;
        }

        /**
         * Sets how long a change may wait for the logger or an instance before an alarm is raised. The default is one
         * minute.
         */
        public Builder lagThreshold(Duration time) {
            lag = time;
            return this;
        }

        /** Sets the lag threshold of one instance or named consumer, such as a batch that runs once a night. */
        public Builder lagThreshold(String instance, Duration time) {
            instanceLags.put(instance, time);
            return this;
        }

        /**
         * Sets how long the source may be silent before an alarm is raised. The default is 30 seconds. An idle
         * PostgreSQL source is contacted at intervals of one sixth of its timeout.
         */
        public Builder silenceThreshold(Duration time) {
            silence = time;
            return this;
        }

        /**
         * Sets how many bytes of its own log the source may retain for Wakeline before an alarm is raised. The default
         * is 4 GB.
         */
        public Builder retainedThreshold(long bytes) {
            retainedBytes = bytes;
            return this;
        }

        /**
         * Adds to the names of the instances that are expected to exist. Any other instance left in the directory is
         * then reported as a former instance.
         */
        public Builder instances(Collection<String> names) {
            configured.addAll(names);
            knowsInstances = true;
            return this;
        }

        /** Adds a listener that is called once when an alarm is raised, on the monitor's thread. */
        public Builder onAlarm(Consumer<Alarm> listener) {
            raised.add(listener);
            return this;
        }

        /** Adds a listener that is called when an alarm clears, on the monitor's thread. */
        public Builder onClear(Consumer<Alarm> listener) {
            cleared.add(listener);
            return this;
        }

        /** Takes a single snapshot without starting a monitor. */
        public Snapshot snapshot() {
            try {
                return thresholds().judge(sampler.take(name -> !knowsInstances || configured.contains(name)));
            } catch (IOException failure) {
                throw WakelineException.cannot("take a snapshot", failure);
            }
        }

        /**
         * Takes a single snapshot of these instances of a named source, using only what the database knows about them.
         * This works from any machine.
         */
        public Snapshot snapshot(DirectSource source, List<String> instances) {
            return thresholds().judge(SourceSampler.take(instances, source::status));
        }

        /** Starts the monitor's thread, which samples the directory until the monitor is closed. */
        public Monitor start() {
            ConfigurationException.throwIfAny(problems());
            Monitor monitor = new Monitor(this);
            monitor.thread.start();
            return monitor;
        }

        /** Lets a pipeline set the directory that its stages use. */
        Builder of(Path directory) {
            sampler = new Sampler(directory);
            return this;
        }

        /** Selects the alarms whose cause the logger or instance has already logged. */
        Builder loggedByItsStage(Predicate<Alarm> alarms) {
            logged = alarms;
            return this;
        }

        List<String> formerInstances() {
            try {
                return knowsInstances ? sampler.formerInstances(configured::contains) : List.of();
            } catch (IOException failure) {
                throw WakelineException.cannot("list the instances", failure);
            }
        }

        private Thresholds thresholds() {
            return new Thresholds(lag, silence, retainedBytes, instanceLags);
        }

        List<String> problems() {
            return interval.isNegative() || interval.isZero()
                    ? List.of("The monitor's interval must be above zero")
                    : List.of();
        }
    }
}
