package io.wakeline.cdc.config;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.extract.Snapshot;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.remote.Listener;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.CheckpointStore;
import io.wakeline.cdc.spi.Provider;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A parsed configuration. Reading a configuration opens no connection and changes nothing.
 *
 * @param storage empty if the configuration has a {@code name} instead of a {@code directory}
 * @param capture empty if the log is on another machine
 */
public record Configuration(
        Optional<Storage> storage,
        Optional<Capture> capture,
        boolean waitForLock,
        List<InstanceConfig> instances,
        Consumer<Monitor.Builder> monitor,
        Optional<InetSocketAddress> metrics,
        Optional<Consumer<Listener.Builder>> listener) {

    /** The directory, and the log that the instances read. */
    public record Storage(Path directory, ChangeLog log) {}

    /** The source, its capture settings and, in direct mode, the direct source that the instances read. */
    public record Capture(ChangeSource source, LoggerConfig logger, Optional<DirectSource> direct) {}

    /**
     * Reads a YAML file. Throws a {@link ConfigurationException} that lists every error with its line number.
     *
     * @param environment the variables that <code>${NAME}</code> in a value refers to
     */
    public static Configuration read(Path path, Map<String, String> environment) {
        return RootConfig.read(new YamlFile(path, environment), List.of());
    }

    /**
     * Reads a configuration from a framework's properties, which have the same keys as the YAML file. A key may be
     * hyphenated, as in {@code load-rate}, and a list may be one comma-separated string. Relative paths are resolved
     * against the working directory.
     *
     * @param prefix the prefix of property names in error messages
     * @param properties nested maps, lists and strings
     * @param providers source and sink types in addition to those on the class path
     */
    public static Configuration of(String prefix, Map<String, ?> properties, List<? extends Provider<?>> providers) {
        return RootConfig.read(new PropertyTree(prefix, properties), providers);
    }

    /**
     * Returns a copy that uses a store for the checkpoints of sinks that do not store their own. The configuration must
     * have a {@code name} instead of a {@code directory}.
     */
    public Configuration withCheckpoints(CheckpointStore store) {
        Capture with = new Capture(
                source(), requireCapture().logger(), Optional.of(directSource().checkpoints(store)));
        return new Configuration(storage, Optional.of(with), waitForLock, instances, monitor, metrics, listener);
    }

    /** Returns the log's directory. Throws if the configuration has none. */
    public Path directory() {
        return requireStorage().directory();
    }

    /** Returns the log that the consumers read. Throws if the configuration has no directory. */
    public ChangeLog log() {
        return requireStorage().log();
    }

    /**
     * Returns whether the configuration has a {@code name} instead of a {@code directory}, so that any number of
     * processes may run it.
     */
    public boolean isShared() {
        return storage.isEmpty();
    }

    /** Returns whether the instances read the source directly, with no log in between. */
    public boolean direct() {
        return capture.flatMap(Capture::direct).isPresent();
    }

    /** Returns the source. Throws if the configuration has none. */
    public ChangeSource source() {
        return requireCapture().source();
    }

    /** Returns the source that the instances read in {@linkplain #direct direct mode}. Throws in any other mode. */
    public DirectSource directSource() {
        return requireCapture().direct().orElseThrow();
    }

    /** Returns a builder for one of the instances, with only its name and sink set. */
    public Publisher.Builder publisher(String name) {
        Publisher.Builder publisher =
                (direct() ? Publisher.builder(directSource()) : Publisher.builder(log())).name(name);
        instances.stream()
                .filter(instance -> instance.name().equals(name))
                .forEach(instance -> publisher.sink(instance.sink()));
        return publisher;
    }

    /** Returns the instance with this name, ignoring case. Throws if there is none. */
    public InstanceConfig instance(String name) {
        return instances.stream()
                .filter(instance -> instance.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(
                        () -> new ConfigurationException("There is no instance " + name + ". There are: " + names()));
    }

    /** Returns the instance with this name. The name may be null if there is exactly one instance. */
    public InstanceConfig chosen(@Nullable String name) {
        if (name == null && instances.size() != 1) {
            throw new ConfigurationException("Specify the instance with --instance NAME");
        }
        return name == null ? instances.get(0) : instance(name);
    }

    /** Returns the names of the instances, in configuration order. */
    public List<String> names() {
        return instances.stream().map(InstanceConfig::name).toList();
    }

    /** Takes a snapshot of the logger and the instances. This works from any process. */
    public Snapshot snapshot() {
        Monitor.Builder builder =
                Monitor.builder(storage.map(Storage::directory).orElse(Path.of("")));
        watch(builder);
        return isShared() ? builder.snapshot(directSource(), names()) : builder.snapshot();
    }

    /** Returns a builder for a pipeline that runs these instances, and the logger if the configuration has one. */
    public Pipeline.Builder pipeline(List<InstanceConfig> chosen) {
        return direct() || capture.isEmpty()
                ? consumers(chosen)
                : publishing(chosen, Pipeline.builder(directory()))
                        .source(source())
                        .logger(requireCapture().logger()::apply);
    }

    /** Returns a builder for a pipeline that runs these instances without the logger. */
    public Pipeline.Builder consumers(List<InstanceConfig> chosen) {
        return publishing(
                chosen,
                direct()
                        ? Pipeline.builder(directSource())
                        : Pipeline.builder(directory()).readFrom(log()));
    }

    /**
     * Returns the source and its capture settings. Throws if the configuration reads a remote log, and so has neither.
     */
    public Capture requireCapture() {
        return capture.orElseThrow(() ->
                new ConfigurationException("This file reads a remote log. Run the command on the logger's machine"));
    }

    private Storage requireStorage() {
        return storage.orElseThrow(() -> new ConfigurationException(
                "This needs a log, but a pipeline with a 'name' instead of a 'directory' has no log"));
    }

    private Pipeline.Builder publishing(List<InstanceConfig> chosen, Pipeline.Builder pipeline) {
        if (waitForLock) {
            pipeline.waitForLock();
        }
        for (InstanceConfig instance : chosen) {
            pipeline.publish(instance.name(), instance.sink(), publisher -> {
                if (direct() && !requireCapture().logger().initialLoad()) {
                    publisher.fromEnd();
                }
                instance.settings().accept(publisher);
            });
        }
        return pipeline.monitor(this::watch);
    }

    private void watch(Monitor.Builder builder) {
        monitor.accept(builder.instances(names()));
        instances.forEach(
                instance -> instance.lagThreshold().ifPresent(time -> builder.lagThreshold(instance.name(), time)));
    }
}
