package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import org.jspecify.annotations.Nullable;

/**
 * A column as the catalog describes it.
 *
 * @param typeOid the declared type, as the stream names it; {@code type} describes its base if it is a domain
 * @param typeDigest changes when an enum or composite inside the type does, which changes rows and sends nothing
 * @param sent false for a generated column that the stream leaves out
 * @param version changes whenever the column's catalog row does
 * @param fastDefault whether rows from before the column take their value from the catalog
 * @param defaultOid the oid of its default, or 0
 */
record Attribute(
        int number,
        String name,
        long typeOid,
        int modifier,
        ColumnType type,
        String typeDigest,
        boolean nullable,
        @Nullable String expression,
        boolean sent,
        Column.Ordering ordering,
        long version,
        boolean fastDefault,
        long defaultOid) {

    Attribute named(String newName) {
        return new Attribute(
                number,
                newName,
                typeOid,
                modifier,
                type,
                typeDigest,
                nullable,
                expression,
                sent,
                ordering,
                version,
                fastDefault,
                defaultOid);
    }

    Column toColumn(int id) {
        return new Column(id, name, type, nullable, expression, sent, ordering);
    }

    /** Format 1 stored a digest without the count of composites' attributes, and says nothing against any count. */
    boolean hasDigestOf(Attribute earlier) {
        return typeDigest.equals(earlier.typeDigest) || typeDigest.startsWith(earlier.typeDigest + "#");
    }

    boolean hasType(long oid, int typeModifier) {
        return typeOid == oid && modifier == typeModifier;
    }
}
