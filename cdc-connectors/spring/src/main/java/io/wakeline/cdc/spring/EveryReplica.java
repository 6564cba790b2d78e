package io.wakeline.cdc.spring;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.config.Configuration;
import io.wakeline.cdc.config.LoggerConfig;
import io.wakeline.cdc.extract.DirectSource;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The temporary source of the listeners that run in every process. It captures only their tables, with the application's column lists and masks. */
final class EveryReplica {
    private EveryReplica() {}

    static boolean isInstance(String name) {
        return name.equalsIgnoreCase(WakelineListener.EVERY_REPLICA_INSTANCE);
    }

    /** The registrations are the application's own, or else one for each table. */
    static DirectSource source(
            String name, Configuration configuration, List<String> tables, List<CaptureRegistration> all) {
        if (configuration.capture().isEmpty()) {
            throw new ConfigurationException(
                    "A listener with everyReplica reads the database itself, so it cannot be used with wakeline.remote");
        }
        LoggerConfig logger = configuration.requireCapture().logger();
        List<CaptureRegistration> registrations = tables.stream()
                .flatMap(table -> registrationsOf(TablePattern.parse(table), all))
                .distinct()
                .toList();
        return DirectSource.temporary(name, configuration.source(), registrations)
                .exclude(logger.excludes().toArray(String[]::new));
    }

    /** A table takes the registration that it would have in the application's list. A pattern, or the name of a merged table, takes them all. */
    private static Stream<CaptureRegistration> registrationsOf(TablePattern tables, List<CaptureRegistration> all) {
        return tables.exactName()
                .flatMap(table -> all.stream()
                        .filter(registration -> registration.table().matches(table))
                        .min(Comparator.comparing((CaptureRegistration registration) ->
                                        registration.table().exactName().isEmpty())
                                .thenComparing(registration -> !registration.withholds())))
                .map(chosen ->
                        Stream.of(plain(chosen.table().exactName().isPresent() ? chosen.table() : tables, chosen)))
                .orElseGet(() -> all.stream().map(registration -> plain(registration.table(), registration)));
    }

    /** A temporary source has neither whole rows nor tables of events. */
    private static CaptureRegistration plain(TablePattern tables, CaptureRegistration like) {
        return new CaptureRegistration(
                tables,
                "",
                like.columns(),
                like.condense(),
                like.status(),
                like.keepsDroppedPartitions(),
                false,
                false,
                like.masks());
    }
}
