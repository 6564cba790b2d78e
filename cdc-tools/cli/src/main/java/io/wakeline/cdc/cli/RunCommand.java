package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.Deadline;
import io.wakeline.cdc.internal.Monitored;
import io.wakeline.cdc.logger.ChangeLogger;
import java.io.Closeable;
import java.io.IOException;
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
            run(builder.start(), configuration);
        } else {
            Termination.untilSignalled(() -> run(builder.start(), configuration));
        }
        return instanceFailed ? Main.FAILURE : 0;
    }

    private void run(Pipeline pipeline, Configuration configuration) {
        try (pipeline;
                Closeable loads = pipeline.logger().map(Progress::ofLoads).orElse(null);
                MetricsServer metrics = configuration
                        .metrics()
                        .filter(address -> instances.isEmpty())
                        .map(address -> new MetricsServer(address, pipeline.monitor()))
                        .orElse(null)) {
            if (untilCaughtUp) {
                pipeline.awaitCaughtUp(ChronoUnit.FOREVER.getDuration());
                LOG.info("Caught up");
                return;
            }
            // An instance that fails has said so in the log, and does not stop the rest.
            LOG.info("Running on {}", configuration.directory());
            Optional<ChangeLogger> logger = pipeline.logger();
            if (logger.isPresent()) {
                logger.get().await();
            }
            while (!pipeline.status().instances().stream().allMatch(RunCommand::hasFailed)) {
                Monitored.sleep(Deadline.after(Duration.ofMillis(200)));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("show the progress", failure);
        } finally {
            instanceFailed = pipeline.status().instances().stream().anyMatch(RunCommand::hasFailed);
        }
    }

    private static boolean hasFailed(PublisherStatus instance) {
        return instance.state() == PublisherStatus.State.FAILED;
    }
}
