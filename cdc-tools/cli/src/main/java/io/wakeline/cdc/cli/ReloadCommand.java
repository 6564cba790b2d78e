package io.wakeline.cdc.cli;

import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.logger.LoggerControl;
import java.util.ArrayList;
import java.util.List;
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

    @Override
    int run(Configuration configuration) {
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
