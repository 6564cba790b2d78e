package io.wakeline.cdc.jdbc.spi;

import io.wakeline.cdc.ColumnType;

/**
 * A column of a target table.
 *
 * @param type the values that the column holds exactly; {@code sourceName} is the target's own name for the type
 * @param generated whether the target computes the column, so that it must never be written
 * @param insertOnly whether only an insert can set the column, as with an identity column
 * @param required whether an insert that omits the column fails
 * @param stamped whether an update that omits the column sets it to the current time
 * @param charset the column's character set, if the database has one per column; otherwise empty
 * @param baseType the SQL type without domain or length, so that a cast to it truncates no value; empty if there is no
 *     such type
 */
public record TargetColumn(
        String name,
        ColumnType type,
        boolean generated,
        boolean insertOnly,
        boolean required,
        boolean stamped,
        String charset,
        String baseType) {

    /** Creates a column with no character set and no base type. */
    public TargetColumn(
            String name, ColumnType type, boolean generated, boolean insertOnly, boolean required, boolean stamped) {
        this(name, type, generated, insertOnly, required, stamped, "", "");
    }
    /** Creates a column that an insert may omit, and that is neither insert-only nor stamped. */
    public TargetColumn(String name, ColumnType type, boolean generated) {
        this(name, type, generated, false, false, false);
    }
}
