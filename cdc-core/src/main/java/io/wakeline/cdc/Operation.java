package io.wakeline.cdc;

import java.util.Locale;

/** What a change did. It prints in lower case. */
public enum Operation {
    /** A row that existed when its table was loaded. */
    LOAD,
    INSERT,
    UPDATE,
    DELETE,
    /** Every row of the table is gone. One also opens each load of a table after its first. */
    TRUNCATE;

    private final String word = name().toLowerCase(Locale.ROOT);

    @Override
    public String toString() {
        return word;
    }
}
