package io.wakeline.cdc.extract;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.publish.Orders;
import io.wakeline.cdc.internal.Guarded;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.spi.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A pipeline's publishers, which can be stopped and started individually, and the thread that executes stop and restart
 * orders for them.
 */
final class Instances {
    private static final Logger LOG = LoggerFactory.getLogger(Instances.class);
    private static final Duration INTERVAL = Duration.ofMillis(200);

    private final List<Instance> all = new CopyOnWriteArrayList<>();
    private final Guarded waiting = new Guarded();
    private final Thread thread = Threads.create("instances", this::serve);
    private volatile boolean closing;

    /** An instance and its most recent publisher. */
    final class Instance {
        private final Publisher.Builder builder;
        private final InstanceControl control;
        private volatile Publisher publisher;

        private Instance(Publisher.Builder builder) {
            this.builder = builder;
            this.control = builder.control();
            this.publisher = builder.start();
        }

        /** Not synchronized, since a sink may call this while another thread holds the lock and waits for that sink. */
        void stop() {
            publisher.halt();
        }

        void close() {
            publisher.close();
        }

        synchronized void restart() {
            publisher.requireOtherThread();
            publisher.halt();
            if (closing) {
                throw new WakelineException("The pipeline is closed");
            }
            publisher = builder.start();
            if (closing) {
                publisher.close();
            }
        }

        synchronized String skip() {
            if (isActive()) {
                throw new WakelineException(
                        "Instance " + builder.instance() + " has not stopped, so there is nothing to skip");
            }
            return whileStopped(builder::skip);
        }

        synchronized void reload(String... tables) {
            if (isActive() && builder.takesRequests()) {
                builder.reload(tables);
            } else {
                whileStopped(() -> {
                    builder.reload(tables);
                    return true;
                });
            }
        }

        /**
         * Stops the instance, runs the request and restarts it. If the request throws, a stopped or failed instance is
         * not restarted.
         */
        private <T> T whileStopped(Supplier<T> request) {
            publisher.requireOtherThread();
            boolean starts = isActive();
            publisher.halt();
            try {
                T result = request.get();
                starts = true;
                return result;
            } finally {
                if (starts) {
                    restart();
                }
            }
        }

        private boolean isActive() {
            PublisherStatus.State state = publisher.status().state();
            return state != PublisherStatus.State.STOPPED && state != PublisherStatus.State.FAILED;
        }

        /**
         * Whether this process should execute the order. Another process may have started an instance that ended here.
         */
        private boolean takes(Orders.Kind order) {
            return isActive()
                    ? publisher.status().state() != PublisherStatus.State.STANDBY
                    : order == Orders.Kind.RESTART && !control.isRunning();
        }
    }

    void start(List<Publisher.Builder> builders) {
        builders.forEach(builder -> all.add(new Instance(builder)));
        all.forEach(instance -> instance.control.orders().clear());
        if (!all.isEmpty()) {
            thread.start();
        }
    }

    List<Publisher> publishers() {
        return all.stream().map(instance -> instance.publisher).toList();
    }

    Instance named(String name) {
        return all.stream()
                .filter(instance -> instance.builder.instance().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new ConfigurationException("There is no instance " + name + ". There are: "
                        + all.stream()
                                .map(instance -> instance.builder.instance())
                                .toList()));
    }

    /** Starts the shutdown without waiting for it. */
    void stop() {
        try (Guarded.Held held = waiting.enter()) {
            closing = true;
        }
        publishers().forEach(Publisher::stop);
    }

    void close() {
        all.forEach(Instance::close);
        Threads.awaitEnd(thread, Deadline.never());
    }

    private void serve() {
        while (!waiting.await(Deadline.after(INTERVAL), () -> closing)) {
            for (Instance instance : all) {
                try {
                    instance.control.orders().serve(instance::takes, order -> {
                        LOG.info(
                                "Instance {} received a request to {}",
                                instance.builder.instance(),
                                order.name().toLowerCase(Locale.ROOT));
                        if (order == Orders.Kind.STOP) {
                            instance.stop();
                        } else {
                            instance.restart();
                        }
                    });
                } catch (IOException | RuntimeException failure) {
                    LOG.warn(
                            "Instance {} cannot process a stop or restart request: {}",
                            instance.builder.instance(),
                            failure.toString());
                }
            }
        }
    }
}
