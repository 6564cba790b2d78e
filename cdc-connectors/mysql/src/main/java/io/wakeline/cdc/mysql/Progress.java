package io.wakeline.cdc.mysql;

import java.time.Instant;

/** The stream's position. It opens the stream there, and verifies that the server's history matches the log's. */
final class Progress {
    private final Server server;
    private SourcePosition position;
    private Gtids gtids;

    /** The transaction that the server must send again to prove its history; empty once it has. */
    private String awaited = "";

    private long awaitedTime;

    Progress(Server server, SourcePosition position) {
        this.server = server;
        this.position = position;
        try {
            this.gtids = server.parse(position.gtids());
        } catch (IllegalArgumentException ofTheOtherKind) {
            throw Gaps.of("The log was written from another kind of server");
        }
    }

    SourcePosition position() {
        return position;
    }

    Gtids gtids() {
        return gtids;
    }

    /**
     * Another server, or a restored one, can use the same GTIDs for other transactions. So this requests the last
     * transaction again, to compare it.
     */
    EventStream open() {
        // If the position has GTIDs, a server that has them belongs to the same replication topology, whatever its id.
        if (position.gtids().isEmpty() && !position.server().equals(server.id())) {
            throw Gaps.of("This is not the server that the log was written from");
        } else if (!server.gtids(server.link()).containsAll(gtids)) {
            throw Gaps.of(
                    "The server lacks transactions that the log has. It may be a different server, or have been restored or failed over too early");
        }
        try {
            if (!position.last().isEmpty()) {
                EventStream stream = EventStream.after(server, server.parse(position.before()));
                awaited = position.last();
                awaitedTime = position.lastTime();
                return stream;
            }
        } catch (ServerRefusal refusal) {
            // The last transaction itself may have been purged while everything after it is still there.
            if (refusal.code() != ServerRefusal.CANNOT_SEND_LOG) {
                throw refusal;
            }
        }
        return position.isInFile() ? EventStream.ofFile(server, position.file()) : EventStream.after(server, gtids);
    }

    /** Whether the server has proved its history. Until then, the stream does not count as caught up. */
    boolean isProven() {
        return awaited.isEmpty();
    }

    /** Takes the event that lists the GTIDs before a file. */
    void opens(Event earlier, String file) {
        if (position.isInFile() && file.equals(position.file())) {
            gtids = server.flavor() == Flavor.MARIADB
                    ? DomainGtids.read(earlier.body())
                    : IntervalGtids.read(earlier.body());
        }
    }

    /** Whether the log has this group already. Throws if it shows another history. */
    boolean repeats(Group group) {
        Gtid gtid = group.start().gtid();
        if (position.isInFile() && group.place() < Server.place(position.file(), position.offset())) {
            gtids = gtids.with(gtid);
            return true;
        } else if (awaited.equals(gtid.toString())
                && awaitedTime == micros(group.start().time())) {
            awaited = "";
            return true;
        } else if (!awaited.isEmpty()
                && (awaited.equals(gtid.toString())
                        || (gtid.origin() >= 0 && awaited.startsWith(gtid.series() + "-")))) {
            throw Gaps.of("The server has another transaction in the place of " + awaited
                    + ". It may be a different server, or have been restored or failed over too early");
        }
        return false;
    }

    /** Moves past a group that has ended. */
    void pass(Group group, String file) {
        Gtid gtid = group.start().gtid();
        String before = position.isInFile() ? gtids.toString() : position.gtids();
        gtids = gtids.with(gtid);
        position = gtid.equals(Gtid.ANONYMOUS)
                ? new SourcePosition(server.id(), file, (group.place() & 0xffffffffL) + 1, "", "", "", 0, group.place())
                : new SourcePosition(
                        server.id(),
                        "",
                        0,
                        gtids.toString(),
                        before,
                        gtid.toString(),
                        micros(group.start().time()),
                        group.place());
    }

    /**
     * Returns whether an incident that ends here is new. MariaDB gives it no GTID, and sends it to every reader that
     * starts in its file.
     */
    boolean meetsIncident(long place) {
        boolean sameServer = position.server().equals(server.id());
        if (!isProven() || (sameServer && place <= position.place())) {
            return false;
        }
        position = sameServer ? position.past(place) : position;
        return true;
    }

    private static long micros(Instant time) {
        return time.getEpochSecond() * 1_000_000 + time.getNano() / 1000;
    }
}
