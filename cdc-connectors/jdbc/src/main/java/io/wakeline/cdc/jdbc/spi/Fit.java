package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.Cell;
import java.sql.SQLException;

/** Says whether a target's column would hold the values of a source's column exactly. */
@FunctionalInterface
public interface Fit {

    /** For a pair of types whose values need no look. */
    enum Known implements Fit {
        /** The database stores each value as it is, or refuses it. */
        ALWAYS,
        /** The column is refused before anything is written. */
        NEVER;

        @Override
        public boolean holds(Cell cell) {
            return this == ALWAYS;
        }
    }

    /** Asked of each cell that has a value, before it is written. */
    boolean holds(Cell cell) throws SQLException;
}
