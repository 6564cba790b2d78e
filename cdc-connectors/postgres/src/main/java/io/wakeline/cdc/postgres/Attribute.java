package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.ValueKind;
import org.jspecify.annotations.Nullable;

/**
 * A column as the catalog describes it.
 *
 * @param typeOid the declared type, as the stream names it; {@code type} describes its base if it is a domain
 * @param typeDigest changes when an enum or composite inside the type is altered, which changes rows without logging
 *     them
 * @param sent false for a generated column that the stream omits
 * @param version changes whenever the column's catalog row does
 * @param fastDefault whether rows older than the column take their value from the catalog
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
        Declaration declaration,
        long version,
        boolean fastDefault,
        long defaultOid) {
    private static final long FIRST_USER_OID = 16_384;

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
                declaration,
                version,
                fastDefault,
                defaultOid);
    }

    Attribute typed(long oid, int typeModifier, ColumnType newType, String digest) {
        return new Attribute(
                number,
                name,
                oid,
                typeModifier,
                newType,
                digest,
                nullable,
                expression,
                sent,
                ordering,
                declaration,
                version,
                fastDefault,
                defaultOid);
    }

    Attribute declared(Declaration newDeclaration) {
        return new Attribute(
                number,
                name,
                typeOid,
                modifier,
                type,
                typeDigest,
                nullable,
                expression,
                sent,
                ordering,
                newDeclaration,
                version,
                fastDefault,
                defaultOid);
    }

    /**
     * Whether the column's type can change to accept other values without the server describing the table again. Enums
     * don't count, because their labels are checked in each row.
     */
    boolean hasChangeableType() {
        return declaration.needs().stream()
                .anyMatch(part -> part.kind() == Declaration.Part.Kind.COMPOSITE
                        || (part.kind() == Declaration.Part.Kind.DOMAIN
                                && !part.members().isEmpty()));
    }

    /** Whether {@code other} can hold this column's values unchanged: its type is wider, or is this type renamed. */
    boolean widensTo(Attribute other) {
        boolean sameOwnType = typeOid >= FIRST_USER_OID
                && hasType(other.typeOid, other.modifier)
                && type.kind() == ValueKind.OTHER
                && other.type.kind() == ValueKind.OTHER;
        return sameOwnType || type.widensTo(other.type);
    }

    Column toColumn(int id) {
        return new Column(id, name, type, nullable, expression, sent, ordering, declaration);
    }

    /**
     * Compares type digests. Format 1 stored them without the count of composites' attributes, so such a digest matches
     * any count.
     */
    boolean hasDigestOf(Attribute earlier) {
        return typeDigest.equals(earlier.typeDigest) || typeDigest.startsWith(earlier.typeDigest + "#");
    }

    boolean hasType(long oid, int typeModifier) {
        return typeOid == oid && modifier == typeModifier;
    }
}
