package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Publisher;
import io.wakeline.cdc.logger.ChangeLogger;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc drop}. */
@Command(name = "drop", description = "Removes the slot and the publication from the source. The log stays readable.")
final class DropCommand extends ConfiguredCommand {
    @Option(
            names = "--instance",
            paramLabel = "NAME",
            description = "Remove only this consumer, so that it no longer holds the log. Its target stays.")
    private @Nullable String instance;

    @Override
    int run(Configuration configuration) {
        if (configuration.direct()) {
            for (String name : instance == null ? configuration.names() : List.of(instance)) {
                System.err.println(
                        configuration.publisher(name).drop()
                                ? "The source no longer keeps anything for " + name
                                : name + " has never run");
            }
        } else if (instance != null) {
            if (configuration.capture().isEmpty() || !Publisher.drop(configuration.log(), instance)) {
                throw new ConfigurationException("No log on this machine has a consumer " + instance);
            }
            System.err.println("Consumer " + instance + " no longer holds the log");
        } else if (ChangeLogger.drop(configuration.directory(), configuration.source())) {
            System.err.println("The source no longer keeps anything for the log in " + configuration.directory());
        } else {
            throw new WakelineException(
                    "There is no log in " + configuration.directory() + ", so nothing was dropped. If a log was "
                            + "deleted from there, the source still keeps its slot. To go on, or before you drop it, run: "
                            + Remedies.recover());
        }
        return 0;
    }
}
