package io.wakeline.cdc;

import com.google.common.collect.ImmutableSortedMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Specifies what is captured: a table, or every table that matches a pattern now or later.
 *
 * <p>If several registrations match a table, one that names the table exactly takes precedence over patterns. Among
 * patterns, the first that {@linkplain #withholds omits or masks columns} applies or, if none does, the first.
 *
 * @param name the name by which group definitions and commands refer to the registration; if empty, each table's own
 *     name is used
 * @param columns the columns to capture; if empty, all are captured
 * @param status the initial status; after that, the status stored in the log's directory applies
 * @param keepsDroppedPartitions whether targets keep the rows of a dropped or detached partition. Otherwise such a
 *     change causes a reload
 * @param onlyEvents whether the table is {@linkplain #eventsOnly never loaded}
 * @param keepsRows whether the logger keeps the table's rows, to log {@linkplain #wholeRows whole rows}
 * @param masks by column name, the masks that replace values before they are written to disk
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
        /** Changes are logged. This is the default. */
        PART,
        /** The table stays registered, but its changes are not logged. */
        NONE
    }

    /** The stages of a registration's life. Only an active registration is captured. */
    public enum Status {
        INACTIVE,
        ACTIVE,
        SUSPENDED,
        /** Permanently retired: no other status can follow. */
        HISTORY;

        /** Returns whether a registration may move from this status to {@code next}. */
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

    /** Returns an active registration that captures all columns of a table, or of the tables that match a pattern. */
    public static CaptureRegistration of(String table) {
        return new CaptureRegistration(
                TablePattern.parse(table), "", List.of(), Condense.PART, Status.ACTIVE, false, false, false, Map.of());
    }

    /** Returns a copy with the name by which group definitions and commands refer to this registration. */
    public CaptureRegistration named(String newName) {
        return new CaptureRegistration(
                table, newName, columns, condense, status, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** Returns a copy that captures only these columns, which must include the table's key. */
    public CaptureRegistration withColumns(String... names) {
        if (names.length == 0) {
            throw new ConfigurationException("The column list of " + table + " is empty");
        }
        return new CaptureRegistration(
                table, name, List.of(names), condense, status, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /**
     * Returns a copy with this option. With {@code NONE}, the table stays registered but its changes are not logged.
     */
    public CaptureRegistration withCondense(Condense option) {
        return new CaptureRegistration(
                table, name, columns, option, status, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** Returns a copy with this initial status. Later changes of status are made through {@code LoggerControl}. */
    public CaptureRegistration withStatus(Status first) {
        return new CaptureRegistration(
                table, name, columns, condense, first, keepsDroppedPartitions, onlyEvents, keepsRows, masks);
    }

    /** Returns a copy that ignores a dropped or detached partition, so that consumers keep its rows. */
    public CaptureRegistration keepingDroppedPartitions() {
        return new CaptureRegistration(table, name, columns, condense, status, true, onlyEvents, keepsRows, masks);
    }

    /**
     * Returns a copy that captures the table's changes but never its existing rows, as an outbox needs. The table is
     * never loaded, whatever happens to it, so no event is delivered twice.
     */
    public CaptureRegistration eventsOnly() {
        return new CaptureRegistration(
                table, name, columns, condense, status, keepsDroppedPartitions, true, keepsRows, masks);
    }

    /**
     * Returns a copy for which the logger keeps the table's rows in a store next to the log. Requires
     * {@code cdc-rowstore}. Every change then has complete before and after images. A truncate is logged as deletes, a
     * new column's default as updates, and a reload as changes to the rows that differ.
     */
    public CaptureRegistration wholeRows() {
        return new CaptureRegistration(
                table, name, columns, condense, status, keepsDroppedPartitions, onlyEvents, true, masks);
    }

    /**
     * Returns a copy that masks a column's values before they are written to disk. A table that lacks the column is not
     * captured.
     */
    public CaptureRegistration withMask(String column, Mask mask) {
        if (masks.containsKey(column)) {
            throw new ConfigurationException("Column " + column + " of " + table + " has two masks");
        }
        Map<String, Mask> all = new HashMap<>(masks);
        all.put(column, mask);
        return new CaptureRegistration(
                table, name, columns, condense, status, keepsDroppedPartitions, onlyEvents, keepsRows, all);
    }

    /** Returns whether this registration keeps any values out of the log, through a column list or a mask. */
    public boolean withholds() {
        return !columns.isEmpty() || !masks.isEmpty();
    }
}
