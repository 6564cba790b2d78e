package io.wakeline.cdc.logger.internal.registration;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.GroupDefinitions;
import io.wakeline.cdc.logger.RegisteredTable;
import io.wakeline.cdc.logger.internal.capture.CaptureSettings;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The ways in which the registrations of a directory change. Each returns a new book, or throws and changes nothing.
 */
public final class RegistrationEdits {
    private RegistrationEdits() {}

    /** Returns an error message for each registration with a duplicate name. */
    public static List<String> conflicts(List<CaptureRegistration> registrations) {
        Set<String> names = new HashSet<>();
        return registrations.stream()
                .map(RegistrationEdits::keyOf)
                .filter(key -> !names.add(key))
                .map(key -> key + " is registered twice")
                .toList();
    }

    /**
     * Applies the configuration. A change made at runtime survives until the configured registration itself changes.
     */
    public static RegistrationBook configure(RegistrationBook book, CaptureSettings settings) {
        Map<String, RegistrationBook.Definition> stored = byKey(book);
        List<RegistrationBook.Definition> definitions = new ArrayList<>();
        for (CaptureRegistration registration : withEventTables(settings)) {
            RegistrationBook.Definition before = stored.remove(keyOf(registration));
            definitions.add(
                    // Only masks from the configuration can be applied, and a change made at runtime never has masks.
                    before != null
                                    && registration.equals(before.configured())
                                    && registration.masks().isEmpty()
                            ? before
                            : new RegistrationBook.Definition(registration, registration));
        }
        stored.values().stream()
                .filter(definition -> definition.configured() == null)
                .forEach(definitions::add);
        return checked(book.withDefinitions(definitions).withExcludes(settings.excludes()));
    }

    public static RegistrationBook register(RegistrationBook book, CaptureRegistration registration) {
        Map<String, RegistrationBook.Definition> definitions = byKey(book);
        RegistrationBook.Definition replaced = definitions.get(keyOf(registration));
        if (!registration.masks().isEmpty()
                || (replaced != null && !replaced.current().masks().isEmpty())) {
            throw new ConfigurationException("A registration with masks, such as that of " + registration.table()
                    + ", can only be given to the logger's builder, since their keys and functions are never stored");
        }
        definitions.merge(
                keyOf(registration),
                new RegistrationBook.Definition(registration, null),
                (before, now) -> new RegistrationBook.Definition(
                        registration.withStatus(before.current().status()), before.configured()));
        return checked(book.withDefinitions(definitions.values()));
    }

    /** A move to the status that a registration already has does nothing, so that a request can be repeated. */
    public static RegistrationBook move(RegistrationBook book, String name, CaptureRegistration.Status next) {
        NamePattern pattern = NamePattern.parse(name);
        List<RegisteredTable> all = list(book);
        List<RegisteredTable> moved =
                all.stream().filter(registered -> registered.isCalled(pattern)).toList();
        if (moved.isEmpty()) {
            throw new ConfigurationException(
                    "There is no registration " + name + ". For their names, run: " + Remedies.listRegistrations());
        }
        if (moved.size() > 1 && pattern.exactName().isPresent()) {
            moved = moved.stream()
                    .filter(registered -> registered.name().equals(name))
                    .toList();
            if (moved.size() != 1) {
                throw new ConfigurationException(
                        "Several registrations are called " + name + ". Give the schema too, or use a *");
            }
        }
        Map<String, CaptureRegistration.Status> statuses = new HashMap<>(book.statuses());
        for (RegisteredTable registered : moved) {
            if (registered.status() != next && !registered.status().canBecome(next)) {
                throw new WakelineException("Registration " + registered.name() + " is " + registered.status()
                        + ", and cannot become " + next
                        + (registered.status() == CaptureRegistration.Status.HISTORY
                                ? ". Register its table under a new name"
                                : ". Activate it first"));
            }
            statuses.put(registered.name(), next);
        }
        return checked(book.withStatuses(statuses));
    }

    /**
     * Registers the source's own event tables automatically. A registration that names such a table, or has a column
     * list, still applies.
     */
    private static List<CaptureRegistration> withEventTables(CaptureSettings settings) {
        List<CaptureRegistration> all = new ArrayList<>(settings.registrations());
        for (TableName table : settings.source().eventTables()) {
            CaptureRegistration own = CaptureRegistration.of(table.toString());
            CaptureRegistration given = all.stream()
                    .filter(each -> each.table().matches(table)
                            && (!each.columns().isEmpty()
                                    || each.table().exactName().isPresent()))
                    .min(Comparator.comparing(each -> each.table().exactName().isEmpty()))
                    .orElse(own);
            if (given.table().exactName().isPresent()) {
                all.remove(given);
            }
            all.add(new CaptureRegistration(
                    own.table(),
                    given.name(),
                    given.columns(),
                    given.condense(),
                    given.status(),
                    false,
                    true,
                    false,
                    given.masks()));
        }
        return all;
    }

    private static RegistrationBook checked(RegistrationBook book) {
        Map<TableName, RegisteredTable> active = new HashMap<>();
        for (RegisteredTable registered : list(book)) {
            RegisteredTable rival = registered.isCaptured() ? active.put(registered.table(), registered) : null;
            if (rival != null) {
                throw new ConfigurationException("Registrations " + rival.name() + " and " + registered.name()
                        + " would both capture " + registered.table() + ". Only one can be active");
            }
        }
        return book;
    }

    private static List<RegisteredTable> list(RegistrationBook book) {
        return new Registrations(book, GroupDefinitions.none()).list();
    }

    private static Map<String, RegistrationBook.Definition> byKey(RegistrationBook book) {
        Map<String, RegistrationBook.Definition> definitions = new LinkedHashMap<>();
        book.definitions().forEach(definition -> definitions.put(keyOf(definition.current()), definition));
        return definitions;
    }

    private static String keyOf(CaptureRegistration registration) {
        String key = registration.name().isEmpty() ? registration.table().toString() : registration.name();
        return key.contains("\"") ? key : key.toLowerCase(Locale.ROOT);
    }
}
