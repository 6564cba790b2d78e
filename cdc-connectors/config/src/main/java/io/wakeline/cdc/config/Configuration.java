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
 * All that a configuration says. Reading it connects to nothing and changes nothing.
 *
 * @param storage empty if it has a name in place of a directory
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

    /** The directory, and the log that its instances read. */
    public record Storage(Path directory, ChangeLog log) {}

    /** The source, what is captured of it, and in direct mode what the instances read. */
    public record Capture(ChangeSource source, LoggerConfig logger, Optional<DirectSource> direct) {}

    /** Reads a YAML file. Throws a {@link ConfigurationException} with every mistake and its line. */
    public static Configuration read(Path path, Map<String, String> environment) {
        return RootConfig.read(new YamlFile(path, environment), List.of());
    }

    /**
     * Reads the same keys from a framework's properties. A key may have hyphens, as in {@code load-rate}, and a list may be one text
     * with commas. Paths start at the working directory.
     *
     * @param prefix what stands before each property's name in a message
     * @param properties maps, lists and texts
     * @param providers types of source and sink beside those on the class path
     */
    public static Configuration of(String prefix, Map<String, ?> properties, List<? extends Provider<?>> providers) {
        return RootConfig.read(new PropertyTree(prefix, properties), providers);
    }

    /** The same, with a place for the checkpoints of sinks that store none. It must have a name. */
    public Configuration withCheckpoints(CheckpointStore store) {
        Capture with = new Capture(
                source(), requireCapture().logger(), Optional.of(directSource().checkpoints(store)));
        return new Configuration(storage, Optional.of(with), waitForLock, instances, monitor, metrics, listener);
    }

    /** Where the log is. Throws if the configuration names no directory. */
    public Path directory() {
        return requireStorage().directory();
    }

    /** The log that its consumers read. */
    public ChangeLog log() {
        return requireStorage().log();
    }

    /** Whether it has a name in place of a directory, so that any number of processes may run it. */
    public boolean isShared() {
        return storage.isEmpty();
    }

    /** Whether its instances read the source with no log between. */
    public boolean direct() {
        return capture.flatMap(Capture::direct).isPresent();
    }

    /** Throws if the configuration has no source. */
    public ChangeSource source() {
        return requireCapture().source();
    }

    /** Only if it is in {@linkplain #direct direct mode}. */
    public DirectSource directSource() {
        return requireCapture().direct().orElseThrow();
    }

    /** A builder for one of the instances, with its name and sink and no other setting. */
    public Publisher.Builder publisher(String name) {
        Publisher.Builder publisher =
                (direct() ? Publisher.builder(directSource()) : Publisher.builder(log())).name(name);
        instances.stream()
                .filter(instance -> instance.name().equals(name))
                .forEach(instance -> publisher.sink(instance.sink()));
        return publisher;
    }

    /** Throws if it has no instance of this name. */
    public InstanceConfig instance(String name) {
        return instances.stream()
                .filter(instance -> instance.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(
                        () -> new ConfigurationException("There is no instance " + name + ". There are: " + names()));
    }

    /** The instance of this name, which may be left out if there is only one. */
    public InstanceConfig chosen(@Nullable String name) {
        if (name == null && instances.size() != 1) {
            throw new ConfigurationException("Say which instance, with --instance NAME");
        }
        return name == null ? instances.get(0) : instance(name);
    }

    /** The names of its instances, in its own order. */
    public List<String> names() {
        return instances.stream().map(InstanceConfig::name).toList();
    }

    /** What every stage is doing, as any process can see it. */
    public Snapshot snapshot() {
        Monitor.Builder builder =
                Monitor.builder(storage.map(Storage::directory).orElse(Path.of("")));
        watch(builder);
        return isShared() ? builder.snapshot(directSource(), names()) : builder.snapshot();
    }

    /** These instances with the logger, if there is one. */
    public Pipeline.Builder pipeline(List<InstanceConfig> chosen) {
        return direct() || capture.isEmpty()
                ? consumers(chosen)
                : publishing(chosen, Pipeline.builder(directory()))
                        .source(source())
                        .logger(requireCapture().logger()::apply);
    }

    /** These instances alone. */
    public Pipeline.Builder consumers(List<InstanceConfig> chosen) {
        return publishing(
                chosen,
                direct()
                        ? Pipeline.builder(directSource())
                        : Pipeline.builder(directory()).readFrom(log()));
    }

    /** Its source and tables. Throws if it has none, as a remote consumer's does not. */
    public Capture requireCapture() {
        return capture.orElseThrow(() ->
                new ConfigurationException("This file reads a remote log. Run the command on the logger's machine"));
    }

    private Storage requireStorage() {
        return storage.orElseThrow(() -> new ConfigurationException(
                "This needs a log, and a pipeline that has a 'name' in place of a 'directory' has none"));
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
