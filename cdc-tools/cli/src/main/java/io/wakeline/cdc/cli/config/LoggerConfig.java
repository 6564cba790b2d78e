package io.wakeline.cdc.cli.config;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.logger.ChangeLogger;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;

/** The keys that configure the logger. */
final class LoggerConfig {
    private LoggerConfig() {}

    static Consumer<ChangeLogger.Builder> read(Block root, ConfigFile file) {
        List<Consumer<ChangeLogger.Builder>> steps = new ArrayList<>();
        root.required("tables");
        for (Node item : root.items("tables")) {
            file.attempt(item, () -> registration(item, file))
                    .ifPresent(registration -> steps.add(logger -> logger.register(registration)));
        }
        if (!root.flag("initialLoad").orElse(true)) {
            steps.add(ChangeLogger.Builder::skipInitialLoad);
        }
        root.block("log")
                .ifPresent(log ->
                        log.size("segmentSize").ifPresent(size -> steps.add(logger -> logger.segmentSize(size))));
        return logger -> steps.forEach(step -> step.accept(logger));
    }

    private static CaptureRegistration registration(Node item, ConfigFile file) {
        if (item instanceof ScalarNode table) {
            return CaptureRegistration.of(file.substitute(table));
        }
        Block block = file.block(item, "a table");
        String name = block.optionalText("name").orElse("");
        List<String> columns = block.texts("columns");
        CaptureRegistration registration =
                CaptureRegistration.of(block.text("table")).named(name);
        return columns.isEmpty() ? registration : registration.withColumns(columns.toArray(String[]::new));
    }
}
