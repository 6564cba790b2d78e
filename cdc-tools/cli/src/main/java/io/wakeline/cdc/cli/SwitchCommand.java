package io.wakeline.cdc.cli;

import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.logger.LoggerControl;
import picocli.CommandLine.Command;

/** {@code cdc switch}. */
@Command(name = "switch", description = "Seals each group's segment and begins the next.")
final class SwitchCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        LoggerControl.of(configuration.directory()).switchFiles();
        return 0;
    }
}
