package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.remote.Listener;
import io.wakeline.cdc.spi.Deadline;
import picocli.CommandLine.Command;

/** {@code cdc serve}. */
@Command(
        name = "serve",
        description =
                "Serves the log to consumers on other machines, until it is stopped. The logger runs apart, under cdc run.")
final class ServeCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        Listener.Builder builder = Listener.builder(ChangeLog.open(configuration.directory()));
        configuration
                .listener()
                .orElseThrow(() -> new ConfigurationException(
                        "The file needs a block such as listener: {token: \"${CDC_TOKEN}\"}"))
                .accept(builder);
        try (Listener listener = builder.start()) {
            System.err.println("Serving " + configuration.directory() + " on port " + listener.port());
            Termination.untilSignalled(() -> Threads.sleep(Deadline.never()));
        }
        return 0;
    }
}
