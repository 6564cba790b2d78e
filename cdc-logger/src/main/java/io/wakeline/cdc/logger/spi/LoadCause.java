package io.wakeline.cdc.logger.spi;

/** Why a table is stale or is being loaded. {@link #toString} returns a clause that can follow "because". */
public enum LoadCause {
    NEW_TABLE("it is new"),
    ASKED_FOR("a load was asked for"),
    /**
     * A load of all tables was requested. This also allows a source that has lost its position to start a new stream.
     */
    ALL_ASKED_FOR("a load of all tables was asked for"),
    JOINED("a consumer lacks its first rows"),
    /** The source can no longer guarantee that the table's logged changes add up to its rows. */
    SOURCE("the source has changed it without sending the changes"),
    PARTITION("the rows of a partition were replaced"),
    REFUSED("it could not be captured"),
    REGISTRATION("its registration has changed"),
    GAP("the source has started afresh"),
    INTERRUPTED("its consumer stopped inside a chunk"),
    ROW_STORE("the row store lacks its rows"),
    CASCADE("a cascade has changed rows that the consumer cannot find"),
    /**
     * A cascading delete was missed during the table's load. The row store has every row that the source has, and
     * possibly orphans too.
     */
    ORPHANS("a cascade has met its load"),
    /** The table's load was cancelled. The logger does not load it again until that is requested. */
    CANCELLED("its load was cancelled"),
    COLUMNS("its columns have changed in a way that the consumer cannot follow"),
    MAP("the consumer's map gives it other rows than it has");

    private final String words;

    LoadCause(String words) {
        this.words = words;
    }

    /** Returns whether the cause originates at the source rather than in a request, and so may keep recurring. */
    public boolean isUnasked() {
        return this == SOURCE || this == PARTITION || this == CASCADE || this == REFUSED;
    }

    @Override
    public String toString() {
        return words;
    }
}
