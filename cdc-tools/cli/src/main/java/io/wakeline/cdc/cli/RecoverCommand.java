package io.wakeline.cdc.cli;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.config.Configuration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc recover}. */
@Command(
        name = "recover",
        description =
                "After the directory was lost: takes over the old targets, and drops the old slot. The next run loads them afresh.")
final class RecoverCommand extends ConfiguredCommand {
    @Option(
            names = "--log",
            paramLabel = "ID",
            description = "The id of the lost log, if Wakeline cannot tell it from another pipeline's.")
    private List<String> logs = new ArrayList<>();

    @Override
    int run(Configuration configuration) {
        Set<LogId> replaced = configuration
                .pipeline(configuration.instances())
                .recover(logs.stream().map(LogId::parse).toArray(LogId[]::new));
        replaced.forEach(lost -> System.err.println("Took the place of log " + lost));
        System.err.println(
                replaced.isEmpty()
                        ? "Neither the source nor a target shows a lost log. A pipeline that has yet to start still opens each load with a truncate"
                        : "The next run loads every table again. The single changes since the loss are not delivered");
        return 0;
    }
}
