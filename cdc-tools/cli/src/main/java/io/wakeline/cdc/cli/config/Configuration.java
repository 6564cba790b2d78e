package io.wakeline.cdc.cli.config;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceProvider;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** All that a configuration file says. Reading it connects to nothing and changes nothing. */
public record Configuration(
        Path directory, ChangeSource source, LoggerConfig logger, boolean direct, List<InstanceConfig> instances) {
    /** Throws a {@link ConfigurationException} with every mistake and its line. */
    public static Configuration read(Path path, Map<String, String> environment) {
        ConfigFile file = new ConfigFile(path, environment);
        Block root = file.root();
        Providers providers = new Providers(file, Configuration.class.getClassLoader());
        Path directory = root.path("directory");
        Optional<ChangeSource> source = providers.create(root, "source", SourceProvider.class);
        LoggerConfig logger = LoggerConfig.read(root, file);
        boolean direct = root.flag("direct").orElse(false);
        List<InstanceConfig> instances = new ArrayList<>();
        root.named("instances")
                .forEach((name, node) ->
                        InstanceConfig.read(name, node, file, providers).ifPresent(instances::add));
        file.finish();
        return new Configuration(directory, source.orElseThrow(), logger, direct, instances);
    }

    public ChangeLog log() {
        return ChangeLog.open(directory);
    }

    public DirectSource directSource() {
        return DirectSource.of(directory, source, logger.registrations());
    }

    public InstanceConfig instance(String name) {
        return instances.stream()
                .filter(instance -> instance.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new ConfigurationException("There is no instance " + name + ". There are: "
                        + instances.stream().map(InstanceConfig::name).toList()));
    }

    public Path instanceDirectory(String name) {
        return direct ? directSource().instanceDirectory(name) : log().instanceDirectory(name);
    }

    /** These instances with the logger, unless the mode is direct. */
    public Pipeline.Builder pipeline(List<InstanceConfig> chosen) {
        return direct ? consumers(chosen) : publishing(chosen).source(source).logger(logger::apply);
    }

    /** These instances alone. */
    public Pipeline.Builder consumers(List<InstanceConfig> chosen) {
        return direct
                ? publishing(chosen).readFrom(directSource())
                : publishing(chosen).readFrom(log());
    }

    private Pipeline.Builder publishing(List<InstanceConfig> chosen) {
        Pipeline.Builder pipeline = Pipeline.builder(directory);
        chosen.forEach(instance -> pipeline.publish(instance.name(), instance.sink(), instance.settings()));
        return pipeline;
    }
}
