package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Monitored;
import io.wakeline.cdc.logger.ChangeLogger;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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

    @Option(
            names = "--instance",
            paramLabel = "NAME",
            description = "Run only this instance, and no logger. May be repeated.")
    private List<String> instances = new ArrayList<>();

    @Option(names = "--logger-only", description = "Run no instance.")
    private boolean loggerOnly;

    private boolean instanceFailed;

    @Override
    int run(Configuration configuration) {
        if (loggerOnly && (configuration.direct() || !instances.isEmpty())) {
            throw new ConfigurationException("--logger-only goes with neither --instance nor direct mode");
        }
        Pipeline.Builder builder = instances.isEmpty()
                ? configuration.pipeline(loggerOnly ? List.of() : configuration.instances())
                : configuration.consumers(
                        instances.stream().map(configuration::instance).toList());
        if (untilCaughtUp) {
            try (Pipeline pipeline = builder.start()) {
                pipeline.awaitCaughtUp(ChronoUnit.FOREVER.getDuration());
                LOG.info("Caught up");
            }
        } else {
            Termination.untilSignalled(() -> runOn(builder.start(), configuration));
        }
        return instanceFailed ? Main.FAILURE : 0;
    }

    /** An instance that fails has said so in the log, and does not stop the rest. */
    private void runOn(Pipeline pipeline, Configuration configuration) {
        try (pipeline) {
            LOG.info("Running on {}", configuration.directory());
            Optional<ChangeLogger> logger = pipeline.logger();
            if (logger.isPresent()) {
                logger.get().await();
            }
            while (!pipeline.status().instances().stream().allMatch(RunCommand::hasFailed)) {
                Monitored.sleep(Deadline.after(Duration.ofMillis(200)));
            }
        } finally {
            instanceFailed = pipeline.status().instances().stream().anyMatch(RunCommand::hasFailed);
        }
    }

    private static boolean hasFailed(PublisherStatus instance) {
        return instance.state() == PublisherStatus.State.FAILED;
    }
}
