package io.wakeline.cdc.mysql;

/**
 * The set of transactions before some point, valid on any server of a replication topology. Immutable. It prints in the
 * server's syntax.
 */
interface Gtids {
    Gtids with(Gtid next);

    boolean contains(Gtid gtid);

    boolean containsAll(Gtids other);

    /** Asks the server to send every transaction after this set. */
    void requestLog(Link link, long replicaId);
}
