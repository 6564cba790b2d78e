package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Pipeline;
import io.wakeline.cdc.extract.PublisherStatus;
import io.wakeline.cdc.internal.Threads;
import io.wakeline.cdc.logger.ChangeLogger;
import io.wakeline.cdc.logger.LoggerStatus;
import io.wakeline.cdc.spi.Deadline;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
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

    /** The lines of the stages' failures and problems, which the stages have logged already. */
    private final Set<String> logged = new HashSet<>();

    private List<WakelineException> failures = List.of();

    @Override
    int run(Configuration configuration) {
        if (loggerOnly && (configuration.direct() || !instances.isEmpty())) {
            throw new ConfigurationException("--logger-only goes with neither --instance nor direct mode");
        }
        Pipeline.Builder builder = instances.isEmpty()
                ? configuration.pipeline(loggerOnly ? List.of() : configuration.instances())
                : configuration.consumers(
                        instances.stream().map(configuration::instance).toList());
        try {
            if (untilCaughtUp) {
                run(builder.start(), configuration);
            } else {
                Termination.untilSignalled(() -> run(builder.start(), configuration));
            }
        } catch (WakelineException failure) {
            String.valueOf(failure.getMessage())
                    .lines()
                    .filter(line -> !logged.contains(line))
                    .forEach(System.err::println);
            return Main.statusOf(failure);
        } finally {
            if (logsAfterFailure(configuration)) {
                failures.forEach(failure -> System.err.println(failure.getMessage()));
            }
        }
        return failures.isEmpty() ? 0 : Main.FAILURE;
    }

    /**
     * Whether a stage's error may be far from the end of the output: the run went on, other instances did, or an instance with
     * no directory opened its sink again to record the failure.
     */
    private boolean logsAfterFailure(Configuration configuration) {
        return !untilCaughtUp || configuration.instances().size() > 1 || configuration.isShared();
    }

    private void run(Pipeline pipeline, Configuration configuration) {
        try (pipeline;
                Closeable loads = Progress.ofLoads(pipeline);
                MetricsServer metrics = configuration
                        .metrics()
                        .filter(address -> instances.isEmpty())
                        .map(address -> new MetricsServer(address, pipeline.monitor()))
                        .orElse(null)) {
            if (untilCaughtUp) {
                Duration forever = ChronoUnit.FOREVER.getDuration();
                boolean withSource =
                        pipeline.logger().isPresent() || configuration.direct() || hasRunningLogger(pipeline);
                pipeline.awaitCaughtUp(forever);
                LOG.info(
                        withSource
                                ? "Caught up"
                                : "Delivered all that the log has. No logger is running, so the source may have more");
                return;
            }
            // An instance that fails has said so in the log, and does not stop the rest.
            LOG.info("Running {}", configuration.isShared() ? "with no directory" : "on " + configuration.directory());
            Optional<ChangeLogger> logger = pipeline.logger();
            if (logger.isPresent()) {
                logger.get().await();
            }
            while (!pipeline.status().instances().stream().allMatch(RunCommand::hasFailed)) {
                Threads.sleep(Deadline.after(Duration.ofMillis(200)));
            }
        } catch (IOException failure) {
            throw WakelineException.cannot("show the progress", failure);
        } finally {
            note(pipeline.status());
        }
    }

    private static boolean hasRunningLogger(Pipeline pipeline) {
        try {
            return pipeline.log().awaitCaughtUp(Duration.ZERO);
        } catch (WakelineException notYetCaughtUp) {
            return true;
        }
    }

    private void note(Pipeline.Status status) {
        failures = Stream.concat(
                        status
                                .logger()
                                .filter(logger -> logger.state() == LoggerStatus.State.FAILED)
                                .flatMap(LoggerStatus::error)
                                .stream(),
                        status.instances().stream()
                                .filter(RunCommand::hasFailed)
                                .flatMap(instance -> instance.error().stream()))
                .toList();
        Stream.concat(
                        failures.stream().map(failure -> String.valueOf(failure.getMessage())),
                        status.logger().stream().flatMap(logger -> logger.problems().stream()))
                .flatMap(String::lines)
                .forEach(logged::add);
    }

    private static boolean hasFailed(PublisherStatus instance) {
        return instance.state() == PublisherStatus.State.FAILED;
    }
}
