package io.wakeline.cdc.cli;

import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.extract.Publisher;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc reset}. */
@Command(
        name = "reset",
        description = "Moves a stopped instance, through its sink. What the sink already has stays there.")
final class ResetCommand extends ConfiguredCommand {
    @Option(names = "--instance", paramLabel = "NAME", description = "The instance. Required if the file has several.")
    private @Nullable String instance;

    @Option(
            names = "--to",
            required = true,
            paramLabel = "POINT",
            description = "start, end, a position, or a time such as 2026-01-05T10:00:00Z.")
    private String point = "";

    @Override
    int run(Configuration configuration) {

        InstanceConfig chosen = configuration.chosen(instance);
        Publisher.Builder publisher = configuration.publisher(chosen.name());
        chosen.settings().accept(publisher);
        InstanceConfig.startAt(point).accept(publisher);
        System.out.println(publisher.reset());
        return 0;
    }
}
