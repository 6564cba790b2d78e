package io.wakeline.cdc.cli;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.logger.ChangeLogger;
import picocli.CommandLine.Command;

/** {@code cdc drop}. */
@Command(name = "drop", description = "Removes the slot and the publication from the source. The log stays readable.")
final class DropCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        if (configuration.direct()) {
            configuration
                    .instances()
                    .forEach(instance -> configuration.directSource().drop(instance.name()));
        } else if (!ChangeLogger.drop(configuration.directory(), configuration.source())) {
            throw new WakelineException(
                    "There is no log in " + configuration.directory() + ", so nothing was dropped. If a log was "
                            + "deleted from there, the source still keeps its slot and publication, named wakeline_*: drop them by hand");
        }
        System.err.println("The source no longer keeps anything for the log in " + configuration.directory());
        return 0;
    }
}
