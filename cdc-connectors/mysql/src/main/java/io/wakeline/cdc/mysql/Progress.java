package io.wakeline.cdc.mysql;

import java.time.Instant;

/** How far the stream has come. It opens the stream there, and makes sure that the server has the history that the log has. */
final class Progress {
    private final Server server;
    private SourcePosition position;
    private Gtids gtids;

    /** The transaction that the server has yet to repeat; empty once it has. */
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

    /** Another server, or a restored one, can have the same GTIDs for other transactions. So the last one is asked for again. */
    EventStream open() {
        // A server that has the GTIDs shows by them that it is of the same replication.
        if (position.gtids().isEmpty() && !position.server().equals(server.id())) {
            throw Gaps.of("This is not the server that the log was written from");
        } else if (!server.gtids(server.link()).containsAll(gtids)) {
            throw Gaps.of(
                    "The server lacks transactions that the log has, as another server does, or one that was restored or has failed over too early");
        }
        try {
            if (!position.last().isEmpty()) {
                EventStream stream = EventStream.after(server, server.parse(position.before()));
                awaited = position.last();
                awaitedTime = position.lastTime();
                return stream;
            }
        } catch (ServerRefusal refusal) {
            // The last one itself may be purged, and nothing after it.
            if (refusal.code() != ServerRefusal.CANNOT_SEND_LOG) {
                throw refusal;
            }
        }
        return position.isInFile() ? EventStream.ofFile(server, position.file()) : EventStream.after(server, gtids);
    }

    /** Whether the server has shown all that it has to. Until then, nothing is caught up. */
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
                    + ", as another server does, or one that was restored or has failed over too early");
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

    /** Returns whether an incident that ends here is new. MariaDB gives it no GTID, and sends it to all who start in its file. */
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
