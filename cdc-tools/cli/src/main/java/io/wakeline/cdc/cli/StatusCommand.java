package io.wakeline.cdc.cli;

import static io.wakeline.cdc.cli.Figures.size;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.extract.Alarm;
import io.wakeline.cdc.extract.Snapshot;
import java.time.Duration;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code cdc status}. */
@Command(
        name = "status",
        description =
                "Shows every stage. Exits 1 if one has failed or died, or for any other alarm but a stopped logger.")
final class StatusCommand extends ConfiguredCommand {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Override
    int run(Configuration configuration) {
        Snapshot snapshot = configuration.snapshot();
        if (snapshot.logger().isEmpty() && snapshot.instances().isEmpty()) {
            throw new WakelineException(
                    configuration.isShared()
                            ? "The file has no instance"
                            : "Nothing has run in " + configuration.directory() + " yet");
        }
        System.out.print(
                json
                        ? SnapshotJson.of(snapshot) + "\n"
                        : configuration.isShared() ? ofShared(snapshot) : text(snapshot));
        return snapshot.alarms().stream().allMatch(alarm -> alarm.kind() == Alarm.Kind.LOGGER_STOPPED)
                ? 0
                : Main.FAILURE;
    }

    private static String text(Snapshot snapshot) {
        TextTable stages = new TextTable("STAGE", "STATE", "CHANGES", "PER SECOND", "LAG", "BEHIND");
        StringBuilder rest = new StringBuilder("\n");
        snapshot.source()
                .ifPresent(source -> rest.append("Source: last heard "
                        + Duration.between(source.lastContact(), snapshot.taken())
                                .toSeconds() + " s ago"
                        + (source.retainedBytes().isPresent()
                                ? ", retains " + size(source.retainedBytes().getAsLong())
                                : "")
                        + "\n"));
        snapshot.logger().ifPresent(logger -> {
            add("(logger)", logger.activity(), "", stages);
            rest.append("Log: " + logger.lastTransaction() + " transactions, " + size(logger.bytes()) + ", "
                    + size(logger.freeBytes()) + " free\n");
            logger.groupBytes().forEach((group, bytes) -> rest.append("  group " + group + ": " + size(bytes) + "\n"));
            if (logger.rowStoreBytes() > 0) {
                rest.append("Row store: " + size(logger.rowStoreBytes()) + "\n");
            }
        });
        snapshot.instances()
                .forEach(instance -> add(
                        instance.name(),
                        instance.activity(),
                        snapshot.logger().isEmpty() ? "?" : instance.transactionsBehind() + " transactions",
                        stages));
        snapshot.logger()
                .ifPresent(logger -> logger.activity().loads().forEach(load -> rest.append("Load of " + load + "\n")));
        snapshot.instances()
                .forEach(instance -> instance.activity()
                        .loads()
                        .forEach(load -> rest.append("Instance " + instance.name() + ": load of " + load + "\n")));
        snapshot.instances()
                .forEach(instance -> instance.former()
                        .filter(former -> snapshot.alarms().stream()
                                .noneMatch(alarm -> alarm.message().contains(former)))
                        .ifPresent(former -> rest.append(former + "\n")));
        return stages + rest.toString() + alarms(snapshot);
    }

    /** Only the process that runs an instance has its figures. */
    private static String ofShared(Snapshot snapshot) {
        TextTable stages = new TextTable("STAGE", "STATE");
        snapshot.instances().forEach(instance -> stages.add(instance.name(), Figures.state(instance.activity())));
        return stages + "\n"
                + snapshot.source().stream()
                        .flatMapToLong(source -> source.retainedBytes().stream())
                        .mapToObj(bytes -> "Source: retains " + size(bytes) + "\n")
                        .collect(Collectors.joining())
                + alarms(snapshot);
    }

    private static String alarms(Snapshot snapshot) {
        return snapshot.alarms().stream()
                .map(alarm -> alarm.kind() + ": " + alarm.message() + "\n")
                .collect(Collectors.joining());
    }

    private static void add(String name, Snapshot.Activity activity, String behind, TextTable table) {
        table.add(
                name,
                Figures.state(activity),
                activity.changes(),
                activity.rate(),
                activity.lag().map(lag -> lag.toSeconds() + " s").orElse("?"),
                behind);
    }
}
