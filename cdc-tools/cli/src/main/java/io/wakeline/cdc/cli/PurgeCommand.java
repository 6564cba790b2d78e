package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.logger.LoggerControl;
import java.time.Duration;
import picocli.CommandLine.Command;

/** {@code cdc purge}. */
@Command(name = "purge", description = "Deletes all that the log holds now, once every named consumer has read it.")
final class PurgeCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        if (configuration.direct()) {
            throw new ConfigurationException("Direct mode has no log to purge");
        }
        configuration.requireCapture();
        LoggerControl.of(configuration.directory())
                .withTimeout(Duration.ofSeconds(30))
                .purge();
        System.err.println("The log's history is deleted");
        return 0;
    }
}
