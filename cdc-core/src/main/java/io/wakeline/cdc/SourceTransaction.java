package io.wakeline.cdc;

/**
 * The source's own id and position of a transaction. Both are empty if the source has not reported them, for example
 * for a load or a new column's default.
 *
 * @param id in PostgreSQL, the 32-bit id that {@code xmin} shows. It wraps around after four billion transactions
 * @param position where it committed in the source's own log; in PostgreSQL an LSN, such as {@code 16/B374D848}
 */
public record SourceTransaction(String id, String position) {
    public static final SourceTransaction NONE = new SourceTransaction("", "");

    /**
     * Returns whether the id or the position is known: false for a loaded row, and for a source that does not identify
     * transactions.
     */
    public boolean isKnown() {
        return !id.isEmpty() || !position.isEmpty();
    }
}
