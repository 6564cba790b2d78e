package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.cli.config.InstanceConfig;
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

    @Option(names = "--all", description = "Every table. After a lost slot, this is the way back.")
    private boolean all;

    @Option(
            names = "--instance",
            paramLabel = "NAME",
            description = "For this instance, which passes over these tables from its next start until their load.")
    private @Nullable String instance;

    @Override
    int run(Configuration configuration) {
        if (all != tables.isEmpty()) {
            throw new ConfigurationException("Name the tables to load, or give --all");
        }
        if (instance != null || configuration.direct()) {
            for (InstanceConfig each :
                    instance == null ? configuration.instances() : List.of(configuration.instance(instance))) {
                configuration.publisher(each.name()).reload(all ? new String[] {"*.*"} : tables.toArray(String[]::new));
                System.err.println("Instance " + each.name() + " asks for the load when it next starts");
            }
            return 0;
        }
        LoggerControl control = LoggerControl.of(configuration.directory());
        if (all) {
            control.reloadAll();
        } else {
            control.reload(tables.toArray(String[]::new));
        }
        System.err.println(
                "The load is asked for. A running logger starts it now, and a stopped one when it is started");
        return 0;
    }
}
