package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.RegisteredTable;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which registration, if any, captures a table, and into which group. Immutable but for its caches. */
public final class Registrations {
    private final RegistrationBook book;
    private final GroupDefinitions groups;
    private final List<CaptureRegistration> exact;
    private final List<CaptureRegistration> patterns;
    private final Map<TableName, Optional<Admission>> admissions = new HashMap<>();

    public Registrations(RegistrationBook book, GroupDefinitions groups) {
        this.book = book;
        this.groups = groups;
        Map<Boolean, List<CaptureRegistration>> byForm = book.definitions().stream()
                .map(RegistrationBook.Definition::current)
                .collect(Collectors.partitioningBy(
                        registration -> registration.table().exactName().isPresent()));
        this.exact = byForm.getOrDefault(true, List.of());
        // A pattern that keeps something back goes first, or a wider one would let it through.
        this.patterns = byForm.getOrDefault(false, List.of()).stream()
                .sorted(Comparator.comparing(pattern -> pattern.columns().isEmpty()
                        && pattern.condense() == CaptureRegistration.Condense.PART
                        && pattern.status() == CaptureRegistration.Status.ACTIVE))
                .toList();
    }

    /** Every registration of a table that has been seen, and every one that names a table that has not. */
    public List<RegisteredTable> list() {
        Stream<TableName> unseen = exact.stream()
                .filter(registration -> book.tables().stream().noneMatch(registration.table()::matches))
                .flatMap(registration -> registration.table().exactName().stream());
        return Stream.concat(book.tables().stream(), unseen)
                .distinct()
                .sorted()
                .flatMap(table -> own(table).stream())
                .toList();
    }

    RegistrationBook book() {
        return book;
    }

    Registrations with(RegistrationBook changed) {
        return new Registrations(changed, groups);
    }

    /** Whether a survey should look at the table: it is registered in any status, or a SCHEMA rule may take it. */
    boolean concerns(TableName table) {
        return !own(table).isEmpty()
                || (rules().anyMatch(rule -> overrides(rule, table))
                        && Stream.concat(exact.stream(), patterns.stream())
                                .anyMatch(each -> each.table().name().matches(table.name())));
    }

    /** Empty unless the table is captured. */
    Optional<Admission> admit(TableName table) {
        return admissions.computeIfAbsent(
                table,
                name -> resolve(name).filter(admission -> admission.registered().isCaptured()));
    }

    /** The active registrations that match none of these tables. */
    List<CaptureRegistration> unmatched(Collection<TableName> tables) {
        return Stream.concat(exact.stream().filter(this::isCaptured), patterns.stream())
                .filter(registration -> tables.stream().noneMatch(registration.table()::matches))
                .toList();
    }

    /** The REG statements that match no registration. */
    List<String> unmatchedRules() {
        List<RegisteredTable> all = groups.groups().isEmpty() ? List.of() : list();
        return rules().filter(rule -> !rule.registration().toString().equals("*"))
                .filter(rule -> all.stream().noneMatch(registered -> registered.isCalled(rule.registration())))
                .map(rule -> rule.origin() + ": REG=" + rule.registration() + " matches no registration")
                .toList();
    }

    /** The SCHEMA statements that take none of these tables. */
    List<String> unmatchedSchemas(Collection<TableName> tables) {
        return rules().filter(
                        rule -> rule.schema().isPresent() && tables.stream().noneMatch(table -> overrides(rule, table)))
                .map(rule ->
                        rule.origin() + ": no table of SCHEMA=" + rule.schema().orElseThrow() + " is captured yet")
                .toList();
    }

    /** A registration that names the table comes first, then one that names its namesake, and only then a pattern. */
    private Optional<Admission> resolve(TableName table) {
        Optional<Admission> direct =
                leading(own(table)).map(registered -> new Admission(registered, groupOf(table, registered)));
        if (direct.filter(Registrations::isExact).isPresent()) {
            return direct;
        }
        List<Admission> borrowed = new ArrayList<>();
        for (GroupDefinitions.Group group : groups.groups()) {
            for (GroupDefinitions.Rule rule : group.rules()) {
                if (overrides(rule, table)) {
                    namesakes(table)
                            .filter(registered -> registered.isCalled(rule.registration()))
                            .forEach(registered -> borrowed.add(new Admission(registered, group)));
                }
            }
        }
        return borrowed.stream()
                .filter(Registrations::isExact)
                .findFirst()
                .or(() -> direct)
                .or(() -> borrowed.stream().findFirst());
    }

    private Stream<RegisteredTable> namesakes(TableName table) {
        Stream<TableName> named = exact.stream()
                .filter(registration -> registration.table().name().matches(table.name())
                        && book.tables().stream().noneMatch(registration.table()::matches))
                .flatMap(registration -> registration.table().exactName().stream());
        return Stream.concat(book.tables().stream().filter(other -> other.name().equalsIgnoreCase(table.name())), named)
                .filter(other -> !other.equals(table))
                .flatMap(other -> leading(own(other)).stream());
    }

    /** All registrations that name the table, or else the first pattern that matches it. */
    private List<RegisteredTable> own(TableName table) {
        Predicate<CaptureRegistration> fits =
                registration -> registration.table().matches(table);
        List<CaptureRegistration> named = exact.stream().filter(fits).toList();
        return (named.isEmpty() ? patterns.stream().filter(fits).limit(1) : named.stream())
                .map(definition -> {
                    String name = definition.name().isEmpty() ? table.toString() : definition.name();
                    return new RegisteredTable(
                            name, table, definition, book.statuses().getOrDefault(name, definition.status()));
                })
                .toList();
    }

    private boolean isCaptured(CaptureRegistration named) {
        TableName table = book.tables().stream()
                .filter(named.table()::matches)
                .findFirst()
                .orElseGet(() -> named.table().exactName().orElseThrow());
        return own(table).stream()
                .anyMatch(registered -> registered.definition().equals(named) && registered.isCaptured());
    }

    private GroupDefinitions.Group groupOf(TableName table, RegisteredTable registered) {
        return groups.groups().stream()
                .filter(group -> group.rules().stream()
                        .anyMatch(rule -> (rule.schema().isEmpty() || overrides(rule, table))
                                && registered.isCalled(rule.registration())))
                .findFirst()
                .orElse(GroupDefinitions.Group.DEFAULT);
    }

    private Stream<GroupDefinitions.Rule> rules() {
        return groups.groups().stream().flatMap(group -> group.rules().stream());
    }

    private static Optional<RegisteredTable> leading(List<RegisteredTable> ofOneTable) {
        return ofOneTable.stream()
                .filter(RegisteredTable::isCaptured)
                .findFirst()
                .or(() -> ofOneTable.stream().findFirst());
    }

    private static boolean overrides(GroupDefinitions.Rule rule, TableName table) {
        return rule.schema().filter(schema -> schema.matches(table.schema())).isPresent();
    }

    private static boolean isExact(Admission admission) {
        return admission.registered().definition().table().exactName().isPresent();
    }
}
