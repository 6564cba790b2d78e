package io.wakeline.cdc.config;

import io.wakeline.cdc.extract.DirectSource;
import io.wakeline.cdc.extract.Monitor;
import io.wakeline.cdc.internal.Names;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.remote.Listener;
import io.wakeline.cdc.spi.ChangeSource;
import io.wakeline.cdc.spi.Provider;
import io.wakeline.cdc.spi.SourceProvider;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads the keys at the top of a document. */
final class RootConfig {
    private RootConfig() {}

    static Configuration read(Document document, List<? extends Provider<?>> given) {
        Block root = document.root();
        Providers providers = new Providers(document, root, given);
        Optional<Block> remote = root.block("remote");
        Optional<String> name = remote.isEmpty() ? root.optionalText("name") : Optional.empty();
        Optional<Path> directory = root.optionalPath("directory");
        boolean direct = remote.isEmpty() && root.flag("direct").orElse(name.isPresent());
        if (name.isPresent()) {
            Names.problem("a pipeline", name.get()).ifPresent(problem -> root.reject("name", problem));
            if (directory.isPresent() || !direct) {
                root.reject(
                        "name",
                        "'name' is for direct mode with no directory. Remove either 'name', or 'directory' and 'direct'");
            }
        } else if (root.value("directory").isEmpty()) {
            root.rejectAsMissing("'directory'" + (remote.isEmpty() ? ", or a 'name' to run with no disk" : ""));
        }
        Path home = directory.orElse(Path.of(""));
        ChangeLog log = remote.flatMap(block ->
                        document.attempt(root.value("remote").orElseThrow(), () -> NetworkConfig.remote(block, home)))
                .orElseGet(() -> ChangeLog.open(home));
        Optional<LoggerConfig> logger =
                remote.isEmpty() ? Optional.of(LoggerConfig.read(root, document)) : Optional.empty();
        Optional<ChangeSource> source = logger.flatMap(any -> providers.create(root, "source", SourceProvider.class));
        List<InstanceConfig> instances = new ArrayList<>();
        root.named("instances")
                .forEach((instance, node) ->
                        InstanceConfig.read(instance, node, document, providers).ifPresent(instances::add));
        boolean waitForLock = root.flag("waitForLock").orElse(false);
        Consumer<Monitor.Builder> monitor =
                root.block("monitor").map(RootConfig::monitor).orElse(builder -> {});
        Optional<InetSocketAddress> metrics = root.block("metrics").map(block -> NetworkConfig.address(block, 9480));
        Optional<Consumer<Listener.Builder>> listener = root.block("listener").map(NetworkConfig::listener);
        document.finish();
        return new Configuration(
                directory.map(path -> new Configuration.Storage(path, log)),
                source.map(found -> new Configuration.Capture(
                        found,
                        logger.orElseThrow(),
                        logger.filter(any -> direct)
                                .map(config -> config.direct(tables -> name.isPresent()
                                        ? DirectSource.named(name.get(), found, tables)
                                        : DirectSource.of(home, found, tables))))),
                waitForLock,
                instances,
                monitor,
                metrics,
                listener);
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
