package io.wakeline.cdc.mysql;

/** The transactions that lie behind a point, on whichever server of a replication. Immutable. It prints as the server reads it. */
interface Gtids {
    Gtids with(Gtid next);

    boolean contains(Gtid gtid);

    boolean containsAll(Gtids other);

    /** Has a connection send all that comes after them. */
    void requestLog(Link link, long replicaId);
}
