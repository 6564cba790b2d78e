package io.wakeline.cdc;

import java.util.List;
import java.util.Optional;

/**
 * How a column is declared at its source, in that database's own SQL, for a target that understands it.
 *
 * @param database the kind, such as {@code postgresql}; empty if nothing is known
 * @param type empty if it is a built-in one, or cannot be made elsewhere
 * @param collation empty if it is the type's own
 * @param needs what those two are made of, each after its own parts
 * @param notNull whether every row has a value by this point of the log
 * @param defaultValue an expression, or empty
 */
public record Declaration(
        String database,
        String type,
        String collation,
        List<Part> needs,
        boolean notNull,
        String defaultValue,
        Optional<Counter> counter) {
    public static final String POSTGRESQL = "postgresql";

    /**
     * MySQL or MariaDB. The type is always given, without its character set. A default is a constant in single quotes with no
     * backslash escapes, bytes as {@code x'00'}, or a call with no arguments such as {@code now()}; any other is left out.
     */
    public static final String MYSQL = "mysql";

    public static final Declaration NONE = new Declaration("", "", "", List.of(), false, "", Optional.empty());

    /**
     * A type or a collation of the user's.
     *
     * @param id stays through a rename, and changes if another takes the name
     * @param body what defines it, apart from its members
     * @param members an enum's labels in their order, a domain's constraints, or {@code range} for a range type. A
     *     constraint that was dropped and added again differs
     */
    public record Part(Kind kind, long id, String name, String body, List<String> members) {
        /** What a part is. */
        public enum Kind {
            ENUM,
            DOMAIN,
            COMPOSITE,
            COLLATION,
            /** It has to be there already, as an extension's type has. */
            INSTALLED
        }
    }

    /**
     * The sequence that numbers new rows.
     *
     * @param name in the table's schema
     * @param options as in {@code CREATE SEQUENCE}
     */
    public record Counter(Bond bond, String name, String options) {
        /** How it belongs to its column. */
        public enum Bond {
            IDENTITY,
            OWNED,
            SHARED
        }
    }

    /** What it needs of one kind, in the order in which that has to be created. */
    public List<Part> parts(Part.Kind kind) {
        return needs.stream().filter(part -> part.kind() == kind).toList();
    }

    /** Whether both have one type and collation, whatever its members are by now. */
    public boolean hasTypeOf(Declaration other) {
        return collation.equals(other.collation) && outline().equals(other.outline());
    }

    /** What holds at every point between an earlier declaration and this one. */
    public Declaration since(Declaration earlier) {
        List<Part> lenient = needs.stream()
                .map(part -> part.kind() != Part.Kind.DOMAIN
                        ? part
                        : new Part(
                                part.kind(),
                                part.id(),
                                part.name(),
                                part.body(),
                                part.members().stream()
                                        .filter(member -> earlier.needs.stream()
                                                .anyMatch(old -> old.id() == part.id()
                                                        && old.members().contains(member)))
                                        .toList()))
                .toList();
        return new Declaration(database, type, collation, lenient, notNull && earlier.notNull, defaultValue, counter);
    }

    /** Only its database and whether it may be NULL. */
    public Declaration bare() {
        return new Declaration(database, "", "", List.of(), notNull, "", Optional.empty());
    }

    /** The same without NOT NULL. */
    public Declaration nullable() {
        return new Declaration(database, type, collation, needs, false, defaultValue, counter);
    }

    /** The same with NULL in place of zero dates, also as the default. */
    Declaration withZeroDatesAsNull() {
        return new Declaration(
                database,
                type,
                collation,
                needs,
                false,
                defaultValue.startsWith("'0000-00-00") ? "" : defaultValue,
                counter);
    }

    private List<Object> outline() {
        return needs.stream()
                .<Object>map(part -> List.of(part.id(), part.body()))
                .toList();
    }
}
