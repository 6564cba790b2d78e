package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.extract.CopyEngine;
import io.wakeline.cdc.jdbc.Comparison;
import io.wakeline.cdc.spi.TableSink;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc compare}. */
@Command(
        name = "compare",
        description = "Compares the source's rows with each target's, and lists the keys that differ.")
final class CompareCommand extends ConfiguredCommand {
    @Option(names = "--repair", description = "Have each table that differs loaded again, for that instance alone.")
    private boolean repair;

    @Override
    int run(Configuration configuration) {
        warnIfLoggerIsDown(configuration);
        List<InstanceConfig> targets = configuration.instances().stream()
                .filter(instance ->
                        instance.sink() instanceof CopyEngine engine && engine.sink() instanceof TableSink.Scannable)
                .toList();
        if (configuration.direct()) {
            throw new ConfigurationException(
                    "Comparing needs a log, which direct mode lacks. To make a table equal, load it again with cdc reload");
        } else if (targets.isEmpty()) {
            throw new ConfigurationException(
                    "There is no instance with a jdbc sink to compare, or another that can read its rows back");
        }
        boolean equal = true;
        for (InstanceConfig instance : targets) {
            Comparison result;
            try (Progress progress = new Progress("Comparing", "tables")) {
                result = Comparison.builder(
                                configuration.directory(), configuration.source(), instance.name(), (CopyEngine)
                                        instance.sink())
                        .logger(configuration.requireCapture().logger()::apply)
                        .instance(instance.settings())
                        .progress(progress)
                        .run();
            }
            print(instance.name(), result);
            if (repair && !result.differences().isEmpty()) {
                result.repair(configuration.publisher(instance.name()));
                System.out.println(
                        instance.name() + " loads " + result.differences().keySet()
                                + " again, now or when it next starts. Compare again after that");
            }
            equal &= result.isEqual();
        }
        return equal ? 0 : Main.FAILURE;
    }

    static void print(String instance, Comparison result) {
        result.differences()
                .forEach((table, keys) ->
                        keys.forEach(key -> System.out.println(instance + " " + table + " differs at " + key)));
        result.notCompared()
                .forEach(
                        (table, reason) -> System.out.println(instance + " " + table + " was not compared: " + reason));
        String verdict = result.isEqual()
                ? " is equal: "
                : result.differences().isEmpty() ? " is not known to be equal: " : " differs: ";
        System.out.println(
                instance + verdict + result.rows() + " rows compared, " + result.inFlight() + " on their way");
    }
}
