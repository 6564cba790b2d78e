package io.wakeline.cdc.cli.config;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.remote.Listener;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceProvider;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that a configuration file says. Reading it connects to nothing and changes nothing.
 *
 * @param capture empty if the log is on another machine
 */
public record Configuration(
        Path directory,
        Optional<Capture> capture,
        ChangeLog log,
        boolean direct,
        List<InstanceConfig> instances,
        Consumer<Monitor.Builder> monitor,
        Optional<InetSocketAddress> metrics,
        Optional<Consumer<Listener.Builder>> listener) {

    /** The source, and what is captured of it. */
    public record Capture(ChangeSource source, LoggerConfig logger) {}

    /** Throws a {@link ConfigurationException} with every mistake and its line. */
    public static Configuration read(Path path, Map<String, String> environment) {
        ConfigFile file = new ConfigFile(path, environment);
        Block root = file.root();
        Providers providers = new Providers(file, root);
        Path directory = root.path("directory");
        Optional<Block> remote = root.block("remote");
        ChangeLog log = remote.flatMap(block ->
                        file.attempt(root.value("remote").orElseThrow(), () -> NetworkConfig.remote(block, directory)))
                .orElseGet(() -> ChangeLog.open(directory));
        Optional<Capture> capture = Optional.empty();
        if (remote.isEmpty()) {
            LoggerConfig logger = LoggerConfig.read(root, file);
            capture = providers.create(root, "source", SourceProvider.class).map(source -> new Capture(source, logger));
        }
        List<InstanceConfig> instances = new ArrayList<>();
        root.named("instances")
                .forEach((name, node) ->
                        InstanceConfig.read(name, node, file, providers).ifPresent(instances::add));
        Configuration configuration = new Configuration(
                directory,
                capture,
                log,
                remote.isEmpty() && root.flag("direct").orElse(false),
                instances,
                root.block("monitor").map(Configuration::monitor).orElse(monitor -> {}),
                root.block("metrics").map(block -> NetworkConfig.address(block, 9480)),
                root.block("listener").map(NetworkConfig::listener));
        file.finish();
        return configuration;
    }

    public ChangeSource source() {
        return requireCapture().source();
    }

    /** A builder for one of the instances, with its name and no other setting. */
    public Publisher.Builder publisher(String name) {
        return (direct ? Publisher.builder(directSource()) : Publisher.builder(log)).name(name);
    }

    public DirectSource directSource() {
        return requireCapture().logger().direct(directory, source());
    }

    public InstanceConfig instance(String name) {
        return instances.stream()
                .filter(instance -> instance.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new ConfigurationException("There is no instance " + name + ". There are: "
                        + instances.stream().map(InstanceConfig::name).toList()));
    }

    /** The instance of this name, which may be left out if there is only one. */
    public InstanceConfig chosen(@Nullable String name) {
        if (name == null && instances.size() != 1) {
            throw new ConfigurationException("Say which instance, with --instance NAME");
        }
        return name == null ? instances.get(0) : instance(name);
    }

    public Path instanceDirectory(String name) {
        return direct ? directSource().instanceDirectory(name) : log.instanceDirectory(name);
    }

    /** These instances with the logger, if the file has one. */
    public Pipeline.Builder pipeline(List<InstanceConfig> chosen) {
        return direct || capture.isEmpty()
                ? consumers(chosen)
                : publishing(chosen).source(source()).logger(requireCapture().logger()::apply);
    }

    /** These instances alone. */
    public Pipeline.Builder consumers(List<InstanceConfig> chosen) {
        return direct
                ? publishing(chosen).readFrom(directSource())
                : publishing(chosen).readFrom(log);
    }

    private Pipeline.Builder publishing(List<InstanceConfig> chosen) {
        Pipeline.Builder pipeline = Pipeline.builder(directory).monitor(monitor);
        chosen.forEach(instance -> pipeline.publish(instance.name(), instance.sink(), instance.settings()));
        return pipeline;
    }

    public Capture requireCapture() {
        return capture.orElseThrow(() ->
                new ConfigurationException("This file reads a remote log. Run the command on the logger's machine"));
    }

    private static Consumer<Monitor.Builder> monitor(Block block) {
        Optional<Duration> interval = block.duration("interval");
        Optional<Duration> lag = block.duration("lag");
        Optional<Duration> silence = block.duration("silence");
        Optional<Long> retained = block.size("retained");
        return monitor -> {
            interval.ifPresent(monitor::interval);
            lag.ifPresent(monitor::lagThreshold);
            silence.ifPresent(monitor::silenceThreshold);
            retained.ifPresent(monitor::retainedThreshold);
        };
    }
}
