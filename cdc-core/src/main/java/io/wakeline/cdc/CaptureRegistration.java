package io.wakeline.cdc;

import java.util.List;

/**
 * Says what is captured: a table, or every table that matches a pattern now or later.
 *
 * <p>Where several registrations fit a table, one that names it beats a pattern, and an earlier pattern a later one.
 *
 * @param name how group definitions and commands refer to it; if empty, each table's own name serves
 * @param columns the only columns that reach the log; if empty, all do
 */
public record CaptureRegistration(TablePattern table, String name, List<String> columns) {
    public CaptureRegistration {
        columns = List.copyOf(columns);
        if (!name.isEmpty() && table.exactName().isEmpty()) {
            throw new ConfigurationException(
                    "Registration " + name + " needs one table, not the pattern " + table + ". Leave out the name");
        }
    }

    /** Registers all columns of a table or pattern. */
    public static CaptureRegistration of(String table) {
        return new CaptureRegistration(TablePattern.parse(table), "", List.of());
    }

    public CaptureRegistration named(String newName) {
        return new CaptureRegistration(table, newName, columns);
    }

    /** Captures only these columns. They must include the table's key. */
    public CaptureRegistration withColumns(String... names) {
        if (names.length == 0) {
            throw new ConfigurationException("The column list of " + table + " is empty");
        }
        return new CaptureRegistration(table, name, List.of(names));
    }
}
