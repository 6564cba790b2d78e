package io.wakeline.cdc.cli;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Alarm;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Parameters;

/** A command whose first argument is the configuration file. */
abstract class ConfiguredCommand implements Callable<Integer> {
    static final String RESTART_ONE = "If the instance has stopped in every process, restart one of them";

    @Parameters(index = "0", paramLabel = "FILE", description = "The configuration file.")
    private Path file = Path.of("");

    /** Returns the exit status. */
    abstract int run(Configuration configuration);

    static void warnIfLoggerIsDown(Configuration configuration) {
        if (!configuration.direct()
                && configuration.snapshot().alarms().stream()
                        .map(Alarm::kind)
                        .anyMatch(Set.of(Alarm.Kind.LOGGER_STOPPED, Alarm.Kind.LOGGER_FAILED)::contains)) {
            System.err.println(
                    "The logger is not running, so the source may have later transactions. cdc run captures them");
        }
    }

    @Override
    public final Integer call() {
        Remedies.forCommandWith(file.toAbsolutePath().normalize());
        return run(Configuration.read(file, System.getenv()));
    }
}
