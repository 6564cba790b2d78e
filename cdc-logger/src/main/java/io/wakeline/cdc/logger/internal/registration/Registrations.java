package io.wakeline.cdc.logger.internal.registration;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Mask;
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
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides which registration, if any, captures a table, and into which group. Immutable except for its caches. */
public final class Registrations {
    /** The bookkeeping tables of sinks. Patterns never match them, or each commit would cause another change. */
    private static final Set<String> OWN_TABLES = Set.of("wakeline_checkpoints", "wakeline_tables");

    private final RegistrationBook book;
    private final GroupDefinitions groups;
    private final List<CaptureRegistration> exact;
    private final List<CaptureRegistration> patterns;
    // By a table's name without its schema, so that a thousand tables do not each try a thousand registrations.
    private final Map<String, List<CaptureRegistration>> exactByName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, List<TableName>> seenByName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<TableName, Optional<Admission>> admissions = new HashMap<>();

    public Registrations(RegistrationBook book, GroupDefinitions groups) {
        this.book = book;
        this.groups = groups;
        Map<Boolean, List<CaptureRegistration>> byForm = book.definitions().stream()
                .map(RegistrationBook.Definition::current)
                .collect(Collectors.partitioningBy(
                        registration -> registration.table().exactName().isPresent()));
        this.exact = byForm.getOrDefault(true, List.of());
        // A more restrictive pattern goes first. Otherwise a broader one would capture what it omits.
        this.patterns = byForm.getOrDefault(false, List.of()).stream()
                .sorted(Comparator.comparing((CaptureRegistration pattern) ->
                                pattern.columns().isEmpty())
                        .thenComparing(pattern -> pattern.condense() == CaptureRegistration.Condense.PART
                                && pattern.status() == CaptureRegistration.Status.ACTIVE)
                        .thenComparing(pattern -> !pattern.onlyEvents())
                        .thenComparing(pattern -> !pattern.keepsRows()))
                .toList();
        exact.forEach(each -> exactByName
                .computeIfAbsent(nameOf(each).name(), name -> new ArrayList<>())
                .add(each));
        book.tables()
                .forEach(table -> seenByName
                        .computeIfAbsent(table.name(), name -> new ArrayList<>())
                        .add(table));
    }

    private static TableName nameOf(CaptureRegistration named) {
        return named.table().exactName().orElseThrow();
    }

    /** The table that a registration names: as the source spells it, or if it has not been seen, as it was typed. */
    private TableName tableOf(CaptureRegistration named) {
        return seenByName.getOrDefault(nameOf(named).name(), List.of()).stream()
                .filter(named.table()::matches)
                .findFirst()
                .orElse(nameOf(named));
    }

    /** Lists the registrations of every table seen at the source, and those that name a table not seen yet. */
    public List<RegisteredTable> list() {
        return Stream.concat(book.tables().stream(), exact.stream().map(this::tableOf))
                .distinct()
                .sorted()
                .flatMap(table -> own(table).stream())
                .toList();
    }

    public RegistrationBook book() {
        return book;
    }

    public Registrations with(RegistrationBook changed) {
        return new Registrations(changed, groups);
    }

    /** Whether a survey should look at the table: it is registered in any status, or a SCHEMA rule may take it. */
    public boolean concerns(TableName table) {
        return !own(table).isEmpty()
                || (!excludes(table)
                        && rules().anyMatch(rule -> overrides(rule, table))
                        && (exactByName.containsKey(table.name())
                                || patterns.stream()
                                        .anyMatch(each -> each.table().name().matches(table.name()))));
    }

    public boolean excludes(TableName table) {
        return book.excludes().stream().anyMatch(pattern -> pattern.matches(table));
    }

    /** Empty unless the table is captured. */
    public Optional<Admission> admit(TableName table) {
        return admissions.computeIfAbsent(
                table,
                name -> resolve(name).filter(admission -> admission.registered().isCaptured() && !excludes(name)));
    }

    /** Whether the table is captured, and never loaded. */
    public boolean hasOnlyEvents(TableName table) {
        return admit(table)
                .filter(admission -> admission.definition().onlyEvents())
                .isPresent();
    }

    /** The active registrations that match none of these tables. */
    public List<CaptureRegistration> unmatched(Collection<TableName> tables) {
        Set<TableName> present = Set.copyOf(tables);
        return Stream.concat(
                        exact.stream().filter(named -> !present.contains(tableOf(named)) && isCaptured(named)),
                        patterns.stream())
                .filter(registration -> tables.stream().noneMatch(registration.table()::matches))
                .toList();
    }

    /** The REG statements that match no registration. */
    public List<String> unmatchedRules() {
        List<RegisteredTable> all = groups.groups().isEmpty() ? List.of() : list();
        return rules().filter(rule -> !rule.registration().toString().equals("*"))
                .filter(rule -> all.stream().noneMatch(registered -> registered.isCalled(rule.registration())))
                .map(rule -> rule.origin() + ": REG=" + rule.registration() + " matches no registration")
                .toList();
    }

    /** The SCHEMA statements that take none of these tables. */
    public List<String> unmatchedSchemas(Collection<TableName> tables) {
        return rules().filter(
                        rule -> rule.schema().isPresent() && tables.stream().noneMatch(table -> overrides(rule, table)))
                .map(rule ->
                        rule.origin() + ": no table of SCHEMA=" + rule.schema().orElseThrow() + " is captured yet")
                .toList();
    }

    /**
     * A table's own registration wins if it names the table or restricts what is captured. Otherwise a SCHEMA rule may
     * apply the registration of a table with the same name.
     */
    private Optional<Admission> resolve(TableName table) {
        Optional<Admission> direct =
                leading(own(table)).map(registered -> new Admission(registered, groupOf(table, registered)));
        if (direct.filter(own -> isExact(own)
                                || own.definition().withholds()
                                || !own.registered().isCaptured())
                        .isPresent()
                || rules().noneMatch(rule -> overrides(rule, table))) {
            return direct;
        }
        List<RegisteredTable> namesakes = namesakes(table)
                .sorted(Comparator.comparing(each -> !each.definition().withholds()))
                .toList();
        List<Admission> borrowed = new ArrayList<>();
        for (GroupDefinitions.Group group : groups.groups()) {
            for (GroupDefinitions.Rule rule : group.rules()) {
                if (overrides(rule, table)) {
                    namesakes.stream()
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
        Stream<TableName> named =
                exactByName.getOrDefault(table.name(), List.of()).stream().map(this::tableOf);
        return Stream.concat(seenByName.getOrDefault(table.name(), List.of()).stream(), named)
                .distinct()
                .filter(other -> !other.equals(table))
                .flatMap(other -> leading(own(other)).stream());
    }

    /** All registrations that name the table, or else the first pattern that matches it. */
    private List<RegisteredTable> own(TableName table) {
        Predicate<CaptureRegistration> fits =
                registration -> registration.table().matches(table) && !excludes(table);
        List<CaptureRegistration> named = exactByName.getOrDefault(table.name(), List.of()).stream()
                .filter(fits)
                .toList();
        return (named.isEmpty() && !OWN_TABLES.contains(table.name())
                        ? patterns.stream().filter(fits).limit(1)
                        : named.stream())
                .map(definition -> {
                    String name = definition.name().isEmpty() ? table.toString() : definition.name();
                    return new RegisteredTable(
                            name,
                            table,
                            withEveryMask(definition, fits),
                            book.statuses().getOrDefault(name, definition.status()));
                })
                .toList();
    }

    /** Whichever registration takes a table, the masks of every pattern that matches it apply. */
    private CaptureRegistration withEveryMask(CaptureRegistration taking, Predicate<CaptureRegistration> fits) {
        CaptureRegistration merged = taking;
        for (CaptureRegistration pattern : patterns) {
            for (Map.Entry<String, Mask> mask : pattern.masks().entrySet()) {
                if (fits.test(pattern) && merged.masks().keySet().stream().noneMatch(mask.getKey()::equalsIgnoreCase)) {
                    merged = merged.withMask(mask.getKey(), mask.getValue());
                }
            }
        }
        return merged;
    }

    private boolean isCaptured(CaptureRegistration named) {
        return own(tableOf(named)).stream()
                .anyMatch(registered -> registered.definition().table().equals(named.table())
                        && registered.definition().name().equals(named.name())
                        && registered.isCaptured());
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
