package io.wakeline.cdc;

import com.google.common.collect.ImmutableSortedMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
 * @param onlyEvents whether the table is {@linkplain #eventsOnly never loaded}
 * @param keepsRows whether the logger keeps the table's rows, to log {@linkplain #wholeRows whole rows}
 * @param masks what replaces a column's values before they reach the disk, by the column's name
 */
public record CaptureRegistration(
        TablePattern table,
        String name,
        List<String> columns,
        Condense condense,
        Status status,
        boolean keepsDroppedPartitions,
        boolean onlyEvents,
        boolean keepsRows,
        Map<String, Mask> masks) {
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

        /** Whether a registration in this status may be moved to that one. */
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
        masks = ImmutableSortedMap.copyOf(masks);
        if (!LEGAL_NAME.matcher(name).matches()) {
            throw new ConfigurationException(
                    "'" + name + "' cannot name a registration. Use no dot, star, quote or space");
        }
        if (onlyEvents && keepsRows) {
            throw new ConfigurationException("The registration of " + table
                    + " has both eventsOnly and wholeRows. Whole rows need a load, so choose one");
        }
        if (!name.isEmpty() && table.exactName().isEmpty()) {
            throw new ConfigurationException(
                    "Registration " + name + " needs one table, not the pattern " + table + ". Leave out the name");
        }
    }

    /** An active registration of all columns of a table or pattern. */
    public static CaptureRegistration of(String table) {
        return new CaptureRegistration(
                TablePattern.parse(table), "", List.of(), Condense.PART, Status.ACTIVE, false, false, false, Map.of());
    }

    /** Gives it the name by which group definitions and commands refer to it. */
    public CaptureRegistration named(String newName) {
        return new CaptureRegistration(
                table, newName, columns, condense, status, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** Captures only these columns. They must include the table's key. */
    public CaptureRegistration withColumns(String... names) {
        if (names.length == 0) {
            throw new ConfigurationException("The column list of " + table + " is empty");
        }
        return new CaptureRegistration(
                table, name, List.of(names), condense, status, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** With {@code NONE}, the table stays registered and none of its changes is logged. */
    public CaptureRegistration withCondense(Condense option) {
        return new CaptureRegistration(
                table, name, columns, option, status, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** The status that it starts with. From then on, the logger's control changes it. */
    public CaptureRegistration withStatus(Status first) {
        return new CaptureRegistration(
                table, name, columns, condense, first, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** Takes a dropped or detached partition for no change, so that consumers keep its rows. */
    public CaptureRegistration keepingDroppedPartitions() {
        return new CaptureRegistration(table, name, columns, condense, status, true, onlyEvents, keepsRows, masks);
    }

    /**
     * Captures the table's changes and never its rows, as an outbox needs. No load is made, whatever happens to the table, so
     * no event comes twice.
     */
    public CaptureRegistration eventsOnly() {
        return new CaptureRegistration(
                table, name, columns, condense, status, keepsDroppedPartitions, true, keepsRows, masks);
    }

    /**
     * Has the logger keep the table's rows in a store beside the log, which needs {@code cdc-rowstore}. Every change then
     * has whole images. A truncate is logged as deletes, a new column's default as updates, and a reload as the rows
     * that differ.
     */
    public CaptureRegistration wholeRows() {
        return new CaptureRegistration(
                table, name, columns, condense, status, keepsDroppedPartitions, onlyEvents, true, masks);
    }

    /** Replaces a column's values before they reach the disk. A table that lacks the column is not captured. */
    public CaptureRegistration withMask(String column, Mask mask) {
        if (masks.containsKey(column)) {
            throw new ConfigurationException("Column " + column + " of " + table + " has two masks");
        }
        Map<String, Mask> all = new HashMap<>(masks);
        all.put(column, mask);
        return new CaptureRegistration(
                table, name, columns, condense, status, keepsDroppedPartitions, onlyEvents, keepsRows, all);
    }

    /** Whether it keeps any values from the log, by a column list or a mask. */
    public boolean withholds() {
        return !columns.isEmpty() || !masks.isEmpty();
    }
}
