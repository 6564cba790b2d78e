package io.wakeline.cdc.cli;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.InstanceControl;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands that act on one instance, also while another process runs it. */
abstract class InstanceCommand extends ConfiguredCommand {
    @Option(names = "--instance", paramLabel = "NAME", description = "The instance. Required if the file has several.")
    private @Nullable String instance;

    abstract int run(Configuration configuration, String name);

    @Override
    final int run(Configuration configuration) {
        return run(configuration, configuration.chosen(instance).name());
    }

    static InstanceControl control(Configuration configuration, String name) {
        return configuration.direct()
                ? InstanceControl.of(configuration.directSource(), name)
                : InstanceControl.of(configuration.log(), name);
    }

    /** {@code cdc skip}. */
    @Command(name = "skip", description = "Has an instance go on without the one change on which it has stopped.")
    static final class Skip extends InstanceCommand {
        @Override
        int run(Configuration configuration, String name) {
            System.out.println("Instance " + name + " skips the "
                    + configuration.publisher(name).skip());
            System.err.println(
                    configuration.isShared()
                            ? RESTART_ONE
                            : control(configuration, name).restart()
                                    ? "It has started again"
                                    : "It does so when it next runs");
            return 0;
        }
    }

    /** {@code cdc stop}. */
    @Command(name = "stop", description = "Stops one instance of a running process. The rest go on.")
    static final class Stop extends InstanceCommand {
        @Override
        int run(Configuration configuration, String name) {
            System.err.println(
                    "Instance " + name + (control(configuration, name).stop() ? " has stopped" : " is not running"));
            return 0;
        }
    }

    /** {@code cdc restart}. */
    @Command(
            name = "restart",
            description = "Starts one instance of a running process again, with the settings that it had.")
    static final class Restart extends InstanceCommand {
        @Override
        int run(Configuration configuration, String name) {
            if (!control(configuration, name).restart()) {
                throw new WakelineException("No running process has instance " + name + ". cdc run starts it");
            }
            System.err.println("Instance " + name + " has started again");
            return 0;
        }
    }
}
