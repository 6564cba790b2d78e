package io.wakeline.cdc.postgres;

import io.wakeline.cdc.LogId;

/**
 * The processes that read through temporary slots under one name, and share a publication.
 *
 * @param selection equal for those that capture the same tables
 */
record TemporaryGroup(LogId id, int selection) {
    String publication() {
        return Slot.nameOf(id);
    }

    String slotOf(LogId log) {
        return String.format("%s_%08x_%s", publication(), selection, log);
    }

    /** Whether a process is running that may capture other tables than this one, as in a rolling deploy. */
    boolean hasOtherSelections(Database database) {
        return hasSlot(database, String.format("%s_%08x_", publication(), selection));
    }

    boolean hasMemberOtherThan(LogId log, Database database) {
        return hasSlot(database, slotOf(log));
    }

    private boolean hasSlot(Database database, String excludedPrefix) {
        return !database.query(
                        "select from pg_replication_slots where starts_with(slot_name, ?) and not starts_with(slot_name, ?) and database = current_database()",
                        row -> true,
                        publication() + "_",
                        excludedPrefix)
                .isEmpty();
    }
}
