package io.wakeline.cdc.cli;

import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.logger.ChangeLogger;
import picocli.CommandLine.Command;

/** {@code cdc drop}. */
@Command(name = "drop", description = "Removes the slot and the publication from the source. The log stays readable.")
final class DropCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        System.err.println(
                ChangeLogger.drop(configuration.directory(), configuration.source())
                        ? "The source no longer keeps anything for the log in " + configuration.directory()
                        : "There is no log in " + configuration.directory() + ", so there is nothing to drop");
        return 0;
    }
}
