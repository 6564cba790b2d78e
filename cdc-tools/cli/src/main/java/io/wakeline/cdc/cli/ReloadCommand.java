package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.logger.LoggerControl;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code cdc reload}. */
@Command(name = "reload", description = "Has tables loaded afresh, now or at the logger's next start.")
final class ReloadCommand extends ConfiguredCommand {
    @Parameters(index = "1..*", paramLabel = "TABLE", description = "A table or pattern.")
    private List<String> tables = new ArrayList<>();

    @Option(names = "--all", description = "Every table. Use this after the replication slot was lost.")
    private boolean all;

    @Option(
            names = "--instance",
            paramLabel = "NAME",
            description =
                    "For this instance alone. If it has failed, it skips these tables' changes until they are loaded.")
    private @Nullable String instance;

    @Option(
            names = "--cancel",
            description = "Cancel these tables' loads. A consumer that has part of a load is left with a stale table.")
    private boolean cancel;

    @Override
    int run(Configuration configuration) {
        if (all != tables.isEmpty()) {
            throw new ConfigurationException("Name the tables to load, or give --all");
        }
        String[] patterns = all ? new String[] {"*.*"} : tables.toArray(String[]::new);
        if (cancel) {
            cancel(configuration, patterns);
            return 0;
        } else if (instance != null || configuration.direct()) {
            for (InstanceConfig each : instances(configuration)) {
                configuration.publisher(each.name()).reload(patterns);
                System.err.println("Instance " + each.name()
                        + " asks for the load now if it is running, or else when it next starts");
            }
            return 0;
        }
        LoggerControl control = LoggerControl.of(configuration.directory());
        if (all) {
            control.reloadAll();
        } else {
            control.reload(patterns);
        }
        System.err.println(
                "The load is asked for. A running logger starts it now, and a stopped one when it is started");
        return 0;
    }

    private void cancel(Configuration configuration, String[] patterns) {
        if (configuration.direct()) {
            instances(configuration)
                    .forEach(each -> configuration.publisher(each.name()).cancelLoad(patterns));
            System.err.println(
                    "If an instance has such a load, a running one ends it now, and a stopped one when it is started");
        } else if (instance != null) {
            throw new ConfigurationException("A table has one load at a time, so --cancel takes no --instance");
        } else {
            List<String> withdrawn = configuration.instances().stream()
                    .map(InstanceConfig::name)
                    .filter(name -> configuration.publisher(name).withdrawReload(patterns))
                    .toList();
            withdrawn.forEach(name -> System.err.println("Instance " + name + " will not ask for the load"));
            try {
                LoggerControl.of(configuration.directory()).cancelLoad(patterns);
                System.err.println(
                        "The load is cancelled, with any that were waiting. A replica that had part of it, or needed it, gets none of the table's changes until a reload. cdc status names each");
            } catch (ConfigurationException noLoad) {
                if (withdrawn.isEmpty()) {
                    throw noLoad;
                }
            }
        }
    }

    private List<InstanceConfig> instances(Configuration configuration) {
        return instance == null ? configuration.instances() : List.of(configuration.instance(instance));
    }
}
