package io.wakeline.cdc;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Says what is captured: a table, or every table that matches a pattern now or later.
 *
 * <p>Where several registrations fit a table, one that names it beats a pattern. Among patterns, the first that keeps
 * something back wins, or else the first.
 *
 * @param name how group definitions and commands refer to it; if empty, each table's own name serves
 * @param columns the only columns that reach the log; if empty, all do
 * @param status the status that it starts with; from then on, the log's directory owns it
 * @param keepsDroppedPartitions whether targets keep the rows of a partition that is dropped or detached, where the
 *     table would otherwise be loaded again
 */
public record CaptureRegistration(
        TablePattern table,
        String name,
        List<String> columns,
        Condense condense,
        Status status,
        boolean keepsDroppedPartitions) {
    private static final Pattern LEGAL_NAME = Pattern.compile("[^.*\"\\s]{0,255}");

    /** Whether changes are logged at all. */
    public enum Condense {
        PART,
        NONE
    }

    /** The stages of a registration's life. Only an active one is captured. */
    public enum Status {
        INACTIVE,
        ACTIVE,
        SUSPENDED,
        /** Final. */
        HISTORY;

        public boolean canBecome(Status next) {
            return switch (this) {
                case INACTIVE -> next == ACTIVE;
                case ACTIVE -> next == SUSPENDED || next == HISTORY;
                case SUSPENDED -> next == ACTIVE || next == HISTORY;
                case HISTORY -> false;
            };
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public CaptureRegistration {
        columns = List.copyOf(columns);
        if (!LEGAL_NAME.matcher(name).matches()) {
            throw new ConfigurationException(
                    "'" + name + "' cannot name a registration. Use no dot, star, quote or space");
        }
        if (!name.isEmpty() && table.exactName().isEmpty()) {
            throw new ConfigurationException(
                    "Registration " + name + " needs one table, not the pattern " + table + ". Leave out the name");
        }
    }

    /** An active registration of all columns of a table or pattern. */
    public static CaptureRegistration of(String table) {
        return new CaptureRegistration(TablePattern.parse(table), "", List.of(), Condense.PART, Status.ACTIVE, false);
    }

    public CaptureRegistration named(String newName) {
        return new CaptureRegistration(table, newName, columns, condense, status, keepsDroppedPartitions);
    }

    /** Captures only these columns. They must include the table's key. */
    public CaptureRegistration withColumns(String... names) {
        if (names.length == 0) {
            throw new ConfigurationException("The column list of " + table + " is empty");
        }
        return new CaptureRegistration(table, name, List.of(names), condense, status, keepsDroppedPartitions);
    }

    public CaptureRegistration withCondense(Condense option) {
        return new CaptureRegistration(table, name, columns, option, status, keepsDroppedPartitions);
    }

    public CaptureRegistration withStatus(Status first) {
        return new CaptureRegistration(table, name, columns, condense, first, keepsDroppedPartitions);
    }

    public CaptureRegistration keepingDroppedPartitions() {
        return new CaptureRegistration(table, name, columns, condense, status, true);
    }
}
