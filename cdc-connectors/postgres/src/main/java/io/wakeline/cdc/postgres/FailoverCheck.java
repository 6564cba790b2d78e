package io.wakeline.cdc.postgres;

import io.wakeline.cdc.LogId;
import io.wakeline.cdc.WakelineException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds what would keep a failover slot from surviving a failover. It changes nothing. */
record FailoverCheck(Database primary, SourceSettings settings) {
    static final String NO_STANDBYS =
            "A failover slot needs PostgreSQL 17 or later, and standbys that get each commit before capture does. List their slots in synchronized_standby_slots";

    private static final String STANDBY_SLOTS = """
            select name, coalesce(active, false), coalesce(xmin, catalog_xmin) is not null
              from regexp_split_to_table(current_setting('synchronized_standby_slots', true), ',') listed,
                   btrim(listed, ' "') name left join pg_replication_slots on slot_name = name
             where name <> ''""";

    private static final String COPY =
            "select synced and not temporary and invalidation_reason is null from pg_replication_slots where slot_name = ?";

    private record StandbySlot(String name, boolean active, boolean getsFeedback) {}

    boolean listsStandbys() {
        return !standbySlots().isEmpty();
    }

    /** If {@code log} is empty, there is no slot to look for yet. */
    List<String> advice(Optional<LogId> log) {
        List<StandbySlot> standbys = standbySlots();
        List<String> advice = new ArrayList<>(standbys.isEmpty() && log.isPresent() ? List.of(NO_STANDBYS) : List.of());
        for (StandbySlot slot : standbys) {
            if (!slot.active()) {
                advice.add(
                        "No standby uses slot " + slot.name()
                                + " of synchronized_standby_slots, so capture waits for it. Start the standby, with that name as its primary_slot_name");
            } else if (!slot.getsFeedback()) {
                advice.add("The standby of slot " + slot.name()
                        + " cannot keep a copy of Wakeline's slot. Set hot_standby_feedback = on there");
            }
        }
        if (log.isPresent() && primary.version() >= 17) {
            advice.addAll(ofCopies(Slot.nameOf(log.get())));
        }
        return advice;
    }

    private List<StandbySlot> standbySlots() {
        return primary.query(
                STANDBY_SLOTS, row -> new StandbySlot(row.getString(1), row.getBoolean(2), row.getBoolean(3)));
    }

    /** Only a standby knows whether it has the slot. */
    private List<String> ofCopies(String slot) {
        if (primary.query("select from pg_replication_slots where slot_name = ? and failover", row -> true, slot)
                .isEmpty()) {
            return List.of("Slot " + slot + " was created without failoverSlot, so no standby keeps a copy of it");
        }
        List<String> advice = new ArrayList<>();
        List<SourceSettings> hosts = settings.eachHost();
        if (hosts.size() == 1) {
            advice.add("The source's URL names no standby, so Wakeline could not check that a standby has slot " + slot
                    + ". List every host in the URL, or run on the standby: "
                    + COPY.replace("?", Database.literal(slot)));
        }
        for (SourceSettings host : hosts) {
            try (Database server = new Connections(host).connectToAny()) {
                if (server.queryOne("select pg_is_in_recovery()", row -> row.getBoolean(1))
                        && !server.query(COPY, row -> row.getBoolean(1), slot).contains(true)) {
                    advice.add(
                            "The standby " + host + " has no usable copy of slot " + slot
                                    + ", so a failover now would leave a gap. It needs sync_replication_slots = on, hot_standby_feedback = on, primary_slot_name, and a dbname in primary_conninfo. A new copy is usable once the logger has advanced the slot");
                }
            } catch (WakelineException failure) {
                advice.add("It could not be checked that " + host + " has slot " + slot + ". " + failure.getMessage());
            }
        }
        return advice;
    }
}
