package io.wakeline.cdc;

import java.util.Locale;

/** What a change did. It prints in lower case. */
public enum Operation {
    /** A row that existed when its table was loaded. */
    LOAD,
    INSERT,
    UPDATE,
    DELETE,
    /** All rows of the table were removed. A truncate also starts every load of a table except the first. */
    TRUNCATE;

    private final String word = name().toLowerCase(Locale.ROOT);

    @Override
    public String toString() {
        return word;
    }
}
