package io.wakeline.cdc.postgres;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts replication streams, once it has checked that the server and the slot still lead up to our position. */
record StreamOpener(
        Supplier<Database> connections,
        SourceSettings settings,
        Slot slot,
        StandbyRole standbyRole,
        Supplier<List<String>> publications,
        TableTracker tracker) {
    /** The stream starts at the slot's position, so it repeats the {@link Overlap}. */
    ReplicationStream atSlot(long position, ReplicationStream.Large large) {
        return open(position, replication -> {
            ReplicationStream stream = new ReplicationStream(
                    replication,
                    settings,
                    standbyRole,
                    slot.name(),
                    publications.get(),
                    slot.requireReaches(position),
                    large);
            // Only now that we hold the slot can nobody else move it. Its last user may still have been acknowledging.
            stream.startsAt(slot.requireReaches(position));
            return stream;
        });
    }

    /** Only for a server whose overlap has just been checked. */
    ReplicationStream at(long position, ReplicationStream.Large large) {
        return open(position, replication -> {
            ReplicationStream stream = new ReplicationStream(
                    replication, settings, standbyRole, slot.name(), publications.get(), position, large);
            slot.requireReaches(position);
            return stream;
        });
    }

    private ReplicationStream open(long position, Function<Database, ReplicationStream> start) {
        Database replication = connections.get();
        try {
            tracker.known().checkHistory(replication, position);
            return start.apply(replication);
        } catch (RuntimeException failure) {
            replication.close();
            throw failure;
        }
    }
}
