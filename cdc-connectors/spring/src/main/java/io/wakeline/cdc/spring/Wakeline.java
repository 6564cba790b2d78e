package io.wakeline.cdc.spring;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.remote.Listener;
import io.wakeline.cdc.spi.CheckpointStore;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;

/** The application's pipeline. It starts after the other beans, and is closed before them. */
public final class Wakeline implements SmartLifecycle {
    private final ApplicationContext context;
    private final List<Consumer<Pipeline>> observers = new CopyOnWriteArrayList<>();
    private volatile @Nullable Pipeline pipeline;
    private @Nullable Listener listener;

    Wakeline(ApplicationContext context) {
        this.context = context;
    }

    /** Returns the running pipeline. Use it to wait until it has caught up, or to restart, skip or reload an instance. */
    public Pipeline pipeline() {
        return running().orElseThrow(() -> new WakelineException("Wakeline is not running"));
    }

    @Override
    public synchronized void start() {
        if (pipeline == null) {
            ApplicationConfig.read(context)
                    .ifPresent(read -> start(withCheckpoints(read.configuration()), read.everyReplica()));
        }
    }

    @Override
    public synchronized void stop() {
        try (Pipeline closing = pipeline;
                Listener serving = listener) {
            pipeline = null;
            listener = null;
        }
    }

    @Override
    public boolean isRunning() {
        return pipeline != null;
    }

    Optional<Pipeline> running() {
        return Optional.ofNullable(pipeline);
    }

    /** Calls the observer with the running pipeline, and with each one that starts later. */
    synchronized void observe(Consumer<Pipeline> observer) {
        observers.add(observer);
        running().ifPresent(observer);
    }

    private Configuration withCheckpoints(Configuration configuration) {
        return Optional.ofNullable(
                        context.getBeanProvider(CheckpointStore.class).getIfAvailable())
                .or(() -> Optional.ofNullable(
                                context.getBeanProvider(DataSource.class).getIfUnique())
                        .map(JdbcCheckpoints::of))
                .filter(store -> configuration.isShared())
                .map(configuration::withCheckpoints)
                .orElse(configuration);
    }

    private void start(Configuration configuration, Optional<DirectSource> everyReplica) {
        Pipeline.Builder builder = configuration.pipeline(configuration.instances().stream()
                .map(instance -> everyReplica
                        .filter(source -> EveryReplica.isInstance(instance.name()))
                        .map(instance::readingFrom)
                        .orElse(instance))
                .toList());
        context.getBeanProvider(PipelineCustomizer.class)
                .orderedStream()
                .forEach(customizer -> customizer.customize(builder));
        Pipeline started = builder.start();
        pipeline = started;
        try {
            configuration.listener().ifPresent(settings -> {
                Listener.Builder serving = Listener.builder(configuration.log());
                settings.accept(serving);
                listener = serving.start();
            });
            observers.forEach(observer -> observer.accept(started));
        } catch (RuntimeException failure) {
            stop();
            throw failure;
        }
    }
}
