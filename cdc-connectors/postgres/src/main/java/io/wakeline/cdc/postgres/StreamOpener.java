package io.wakeline.cdc.postgres;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts replication streams, after checking that the server and the slot can still resume at our position. */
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

    /** Starts at our position. Use it only if the overlap has just been checked on this server. */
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
