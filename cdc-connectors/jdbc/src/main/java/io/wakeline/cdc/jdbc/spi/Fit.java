package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.Cell;
import java.sql.SQLException;

/** Says whether a target's column would hold the values of a source's column exactly. */
@FunctionalInterface
public interface Fit {

    /** The answers for pairs of types whose values need no check. */
    enum Known implements Fit {
        /** The database either stores each value unchanged or refuses it. */
        ALWAYS,
        /** The sink refuses the column before anything is written. */
        NEVER;

        @Override
        public boolean holds(Cell cell) {
            return this == ALWAYS;
        }
    }

    /**
     * Whether the target would store this value exactly. Called for each cell that has a value, before it is written.
     */
    boolean holds(Cell cell) throws SQLException;
}
