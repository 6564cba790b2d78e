package io.wakeline.cdc.postgres;

/** The cluster's system identifier and timeline. */
record ServerHistory(String system, int timeline) {
    static ServerHistory of(Database replication) {
        return replication.queryOne("IDENTIFY_SYSTEM", row -> new ServerHistory(row.getString(1), row.getInt(2)));
    }

    /** Returns the server's current history. Throws if that does not include everything that was captured. */
    ServerHistory continuedBy(Database replication, long position) {
        ServerHistory now = of(replication);
        if (!now.system.equals(system)) {
            throw Gaps.of("This is not the server that the log was captured from: its system identifier is "
                    + now.system + ", not " + system);
        }
        long shared = now.timeline == timeline
                ? replication.queryOne("IDENTIFY_SYSTEM", row -> Lsn.parse(row.getString(3)))
                : now.timeline > timeline ? branchPoint(replication, now.timeline) : 0;
        if (shared < position) {
            throw Gaps.of("The server was restored or failed over to a point (" + Lsn.format(shared) + " on timeline "
                    + timeline + ") before the end of the log (" + Lsn.format(position)
                    + "), so the log holds commits that the server lacks");
        }
        return now;
    }

    /** Each line of a history file names a timeline, and where its successor left it. */
    private long branchPoint(Database replication, int descendant) {
        return replication
                .queryOne("TIMELINE_HISTORY " + descendant, row -> row.getString(2))
                .lines()
                .map(line -> line.strip().split("\\s+", 3))
                .filter(fields -> fields.length > 1 && fields[0].equals(Integer.toString(timeline)))
                .mapToLong(fields -> Lsn.parse(fields[1]))
                .findFirst()
                .orElse(0);
    }
}
