package io.wakeline.cdc.mysql;

/**
 * A transaction's global id.
 *
 * @param series the sequence that numbers it: MariaDB's domain, or MySQL's server UUID with any tag
 * @param origin in MariaDB, the id of the server that wrote it; -1 in MySQL
 */
record Gtid(String series, long origin, long number) {
    /** For a transaction that MySQL logged before GTIDs were turned on. */
    static final Gtid ANONYMOUS = new Gtid("", -1, 0);

    @Override
    public String toString() {
        return series.isEmpty()
                ? ""
                : origin < 0 ? series + ":" + number : series + "-" + origin + "-" + Long.toUnsignedString(number);
    }
}
