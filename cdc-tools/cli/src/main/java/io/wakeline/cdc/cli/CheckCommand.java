package io.wakeline.cdc.cli;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Readiness;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.support.Secrets;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

/** {@code cdc check}. */
@Command(name = "check", description = "Tries the source and every sink, changes nothing, and prints what to fix.")
final class CheckCommand extends ConfiguredCommand {
    @Override
    int run(Configuration configuration) {
        Readiness readiness = configuration.pipeline(configuration.instances()).check();
        List<String> problems = new ArrayList<>(
                readiness.source().stream().map(Problem::toString).toList());
        List<String> advice = new ArrayList<>(readiness.warnings());
        if (configuration.capture().isPresent()) {
            try {
                advice.addAll(configuration
                        .source()
                        .advise(configuration
                                .storage()
                                .flatMap(storage -> storage.log().state())
                                .filter(state -> !state.tables().isEmpty())
                                .map(LogState::id)));
            } catch (WakelineException failure) {
                problems.add(String.valueOf(failure.getMessage()));
            }
        }
        report(configuration.capture().isPresent() ? "source" : "listener", problems, advice, "ok");
        readiness
                .instances()
                .forEach(instance -> report(
                        instance.name(),
                        instance.problems(),
                        instance.warnings(),
                        instance.checkedTables() ? "ok" : "unsure"));
        Problem.script(readiness.source()).ifPresent(script -> System.out.println("\n" + script));
        return problems.isEmpty() && readiness.isReady() ? 0 : Main.FAILURE;
    }

    private static void report(String subject, List<String> problems, List<String> advice, String otherwise) {
        advice.forEach(line -> print("advice", subject + ": " + line));
        problems.stream().flatMap(String::lines).distinct().forEach(line -> print("problem", subject + ": " + line));
        if (problems.isEmpty()) {
            print(otherwise, subject);
        }
    }

    private static void print(String verdict, String text) {
        System.out.printf("%-8s %s%n", verdict, Secrets.redact(text));
    }
}
