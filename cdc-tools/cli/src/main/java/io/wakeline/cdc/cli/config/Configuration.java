package io.wakeline.cdc.cli.config;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.SourceProvider;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** All that a configuration file says. Reading it connects to nothing and changes nothing. */
public record Configuration(
        Path directory, ChangeSource source, Consumer<ChangeLogger.Builder> logger, List<InstanceConfig> instances) {
    /** Throws a {@link ConfigurationException} with every mistake and its line. */
    public static Configuration read(Path path, Map<String, String> environment) {
        ConfigFile file = new ConfigFile(path, environment);
        Block root = file.root();
        Providers providers = new Providers(file, Configuration.class.getClassLoader());
        Path directory = root.path("directory");
        Optional<ChangeSource> source = providers.create(root, "source", SourceProvider.class);
        Consumer<ChangeLogger.Builder> logger = LoggerConfig.read(root, file);
        List<InstanceConfig> instances = new ArrayList<>();
        root.named("instances")
                .forEach((name, node) ->
                        InstanceConfig.read(name, node, file, providers).ifPresent(instances::add));
        file.finish();
        return new Configuration(directory, source.orElseThrow(), logger, instances);
    }

    public ChangeLog log() {
        return ChangeLog.open(directory);
    }

    public Pipeline.Builder pipeline() {
        Pipeline.Builder pipeline = Pipeline.builder(directory).source(source).logger(logger);
        instances.forEach(instance -> pipeline.publish(instance.name(), instance.sink(), instance.settings()));
        return pipeline;
    }
}
