package io.wakeline.cdc.cli;

import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.PublisherStatus;
import java.time.temporal.ChronoUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc run}. */
@Command(name = "run", description = "Captures and publishes, until it is stopped by SIGTERM or Ctrl-C.")
final class RunCommand extends ConfiguredCommand {
    private static final Logger LOG = LoggerFactory.getLogger(RunCommand.class);

    @Option(
            names = "--until-caught-up",
            description = "End once all that was committed before the start is in the log and in every sink.")
    private boolean untilCaughtUp;

    private boolean instanceFailed;

    @Override
    int run(Configuration configuration) {
        if (untilCaughtUp) {
            try (Pipeline pipeline = configuration.pipeline().start()) {
                pipeline.awaitCaughtUp(ChronoUnit.FOREVER.getDuration());
                LOG.info(
                        "Caught up at transaction {}",
                        pipeline.log().state().orElseThrow().lastTransaction());
            }
        } else {
            Termination.untilSignalled(() -> runOn(configuration));
        }
        return instanceFailed ? Main.FAILURE : 0;
    }

    /** An instance that fails has said so in the log, and does not stop the rest. */
    private void runOn(Configuration configuration) {
        Pipeline pipeline = configuration.pipeline().start();
        try (pipeline) {
            LOG.info("Capturing {} into {}", configuration.source(), configuration.directory());
            pipeline.logger().await();
        } finally {
            instanceFailed = pipeline.status().instances().stream()
                    .anyMatch(instance -> instance.state() == PublisherStatus.State.FAILED);
        }
    }
}
