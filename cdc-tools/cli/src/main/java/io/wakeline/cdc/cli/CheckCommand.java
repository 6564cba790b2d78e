package io.wakeline.cdc.cli;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.cli.config.Configuration;
import io.wakeline.cdc.logger.LogState;
import java.util.List;
import java.util.function.Supplier;
import picocli.CommandLine.Command;

/** {@code cdc check}. */
@Command(name = "check", description = "Tries the source and every sink, changes nothing, and prints what to mend.")
final class CheckCommand extends ConfiguredCommand {
    private boolean failed;

    @Override
    int run(Configuration configuration) {
        if (configuration.capture().isEmpty()) {
            report(
                    "listener",
                    () -> configuration.log().state().isPresent() ? List.of() : List.of("It has no log yet"));
        } else {
            report("source", () -> {
                List<String> problems = configuration.logger().check();
                configuration
                        .source()
                        .advise(configuration
                                .log()
                                .state()
                                .filter(state -> !state.tables().isEmpty())
                                .map(LogState::id))
                        .forEach(advice -> System.out.println("advice   source: " + advice));
                return problems;
            });
        }
        configuration.instances().forEach(instance -> report(instance.name(), instance.sink()::check));
        return failed ? Main.FAILURE : 0;
    }

    private void report(String subject, Supplier<List<String>> check) {
        List<String> problems;
        try {
            problems = check.get();
        } catch (WakelineException failure) {
            problems = List.of(String.valueOf(failure.getMessage()));
        }
        problems.stream()
                .flatMap(String::lines)
                .forEach(problem -> System.out.println("problem  " + subject + ": " + problem));
        if (problems.isEmpty()) {
            System.out.println("ok       " + subject);
        }
        failed |= !problems.isEmpty();
    }
}
