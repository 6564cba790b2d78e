package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.GroupDefinitions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Decides which registration, if any, captures a table. */
public final class Registrations {
    private final List<CaptureRegistration> exactFirst;
    private final GroupDefinitions groups;

    public Registrations(List<CaptureRegistration> registrations, GroupDefinitions groups) {
        this.exactFirst = registrations.stream()
                .sorted(Comparator.comparing(
                        registration -> registration.table().exactName().isEmpty()))
                .toList();
        this.groups = groups;
    }

    /** Registrations that share a name or a table. */
    public static List<String> conflicts(List<CaptureRegistration> registrations) {
        List<String> problems = new ArrayList<>();
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        Set<TablePattern> tables = new HashSet<>();
        for (CaptureRegistration registration : registrations) {
            if (!registration.name().isEmpty() && !names.add(registration.name())) {
                problems.add("Two registrations are named " + registration.name());
            }
            if (!tables.add(registration.table())) {
                problems.add(registration.table() + " is registered twice");
            }
        }
        return problems;
    }

    Optional<Admission> admit(TableName table) {
        return exactFirst.stream()
                .filter(registration -> registration.table().matches(table))
                .findFirst()
                .map(registration -> {
                    String name = registration.name().isEmpty() ? table.toString() : registration.name();
                    return new Admission(name, registration.columns(), groups.groupOf(name));
                });
    }

    /** The registrations that match none of these tables. */
    List<CaptureRegistration> unmatched(Collection<TableName> tables) {
        return exactFirst.stream()
                .filter(registration -> tables.stream().noneMatch(registration.table()::matches))
                .toList();
    }
}
