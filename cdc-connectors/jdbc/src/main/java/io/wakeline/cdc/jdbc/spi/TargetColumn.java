package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.ColumnType;

/**
 * A column of a target table.
 *
 * @param type what it holds exactly; {@code sourceName} is the target's own name for the type
 * @param generated whether the target computes it, so that it must never be written
 * @param insertOnly whether only an insert can give it a value, as with an identity column
 */
public record TargetColumn(String name, ColumnType type, boolean generated, boolean insertOnly) {
    public TargetColumn(String name, ColumnType type, boolean generated) {
        this(name, type, generated, false);
    }
}
