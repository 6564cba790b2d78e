package io.wakeline.cdc.cli;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.extract.InstanceControl;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands that act on one instance, also while another process runs it. */
abstract class InstanceCommand extends ConfiguredCommand {
    @Option(names = "--instance", paramLabel = "NAME", description = "Needed if there are several.")
    private @Nullable String instance;

    abstract int run(InstanceControl control, String name);

    @Override
    final int run(Configuration configuration) {
        String name = configuration.chosen(instance).name();
        return run(
                configuration.direct()
                        ? InstanceControl.of(configuration.directSource(), name)
                        : InstanceControl.of(configuration.log(), name),
                name);
    }

    /** {@code cdc skip}. */
    @Command(name = "skip", description = "Has an instance go on without the one change on which it has stopped.")
    static final class Skip extends InstanceCommand {
        @Override
        int run(InstanceControl control, String name) {
            System.out.println("Instance " + name + " skips the " + control.skip());
            System.err.println(control.restart() ? "It has started again" : "It does so when it next runs");
            return 0;
        }
    }

    /** {@code cdc stop}. */
    @Command(name = "stop", description = "Stops one instance of a running process. The rest go on.")
    static final class Stop extends InstanceCommand {
        @Override
        int run(InstanceControl control, String name) {
            System.err.println("Instance " + name + (control.stop() ? " has stopped" : " is not running"));
            return 0;
        }
    }

    /** {@code cdc restart}. */
    @Command(
            name = "restart",
            description = "Starts one instance of a running process again, with the settings that it had.")
    static final class Restart extends InstanceCommand {
        @Override
        int run(InstanceControl control, String name) {
            if (!control.restart()) {
                throw new WakelineException("No running process has instance " + name + ". cdc run starts it");
            }
            System.err.println("Instance " + name + " has started again");
            return 0;
        }
    }
}
