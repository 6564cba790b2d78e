package io.wakeline.cdc.cli;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.InstanceConfig;
import io.wakeline.cdc.jdbc.Cutover;
import io.wakeline.cdc.jdbc.JdbcSink;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc cutover}. */
@Command(
        name = "cutover",
        description =
                "Once writes have stopped, readies a JDBC target to take over: catches up, sets its sequences, and compares.")
final class CutoverCommand extends ConfiguredCommand {
    @Option(
            names = "--instance",
            paramLabel = "NAME",
            required = true,
            description = "The instance whose target takes over.")
    private String name = "";

    @Override
    int run(Configuration configuration) {
        InstanceConfig instance = configuration.instance(name);
        if (configuration.direct() || !(instance.sink() instanceof JdbcSink sink)) {
            throw new ConfigurationException("A cutover needs an instance with a jdbc sink, and a log");
        }
        Cutover result;
        try (Progress progress = new Progress("Comparing", "tables")) {
            result = Cutover.builder(configuration.directory(), configuration.source(), instance.name(), sink)
                    .logger(configuration.requireCapture().logger()::apply)
                    .instance(instance.settings())
                    .progress(progress)
                    .run();
        }
        result.lacking().forEach(item -> System.out.println(instance.name() + " lacks " + item));
        if (!result.statements().isEmpty()) {
            System.out.println("To give " + instance.name() + " its keys and indexes, run there:");
            result.statements().forEach(statement -> System.out.println(statement + ";"));
        }
        CompareCommand.print(instance.name(), result.comparison());
        result.problems().forEach(System.out::println);
        System.out.println(instance.name()
                + (!result.isReady()
                        ? " is not ready to take over"
                        : " has equal rows, and all " + result.sequences() + " sequences are set"
                                + (result.lacking().isEmpty() ? "" : ". Add what it lacks before it takes over")));
        return result.isReady() ? 0 : Main.FAILURE;
    }
}
