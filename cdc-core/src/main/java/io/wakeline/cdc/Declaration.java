package io.wakeline.cdc;

import java.util.List;
import java.util.Optional;

/**
 * How a column is declared at its source, in that database's own SQL, for a target that understands it.
 *
 * @param database the kind of database, such as {@code postgresql}; empty if the declaration is unknown
 * @param type the declared type; empty if it is built in, or cannot be created in another database
 * @param collation the collation; empty if it is the type's default
 * @param needs the definitions that the type and the collation depend on, each listed after its own dependencies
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
     * The {@link #database} value for MySQL and MariaDB. For these, the type is always given, without its character
     * set. A default is a constant in single quotes with no backslash escapes, bytes such as {@code x'00'}, or a call
     * with no arguments such as {@code now()}; other defaults are omitted.
     */
    public static final String MYSQL = "mysql";

    public static final Declaration NONE = new Declaration("", "", "", List.of(), false, "", Optional.empty());

    /**
     * A user-defined type or collation.
     *
     * @param id survives a rename, and changes if another object takes over the name
     * @param body the definition, apart from the members
     * @param members an enum's labels in their order, a domain's constraints, or {@code range} for a range type. A
     *     constraint that was dropped and added again counts as a different member
     */
    public record Part(Kind kind, long id, String name, String body, List<String> members) {
        /** The kind of object. */
        public enum Kind {
            ENUM,
            DOMAIN,
            COMPOSITE,
            COLLATION,
            /** An object that must already exist in the target, such as a type from an extension. */
            INSTALLED
        }
    }

    /**
     * The sequence that numbers new rows.
     *
     * @param name the sequence's name, within the table's schema
     * @param options as in {@code CREATE SEQUENCE}
     */
    public record Counter(Bond bond, String name, String options) {
        /** How the sequence is tied to its column. */
        public enum Bond {
            IDENTITY,
            OWNED,
            SHARED
        }
    }

    /** Returns the dependencies of one kind, in the order in which they must be created. */
    public List<Part> parts(Part.Kind kind) {
        return needs.stream().filter(part -> part.kind() == kind).toList();
    }

    /** Returns whether both declarations have the same type and collation, ignoring changes to the type's members. */
    public boolean hasTypeOf(Declaration other) {
        return collation.equals(other.collation) && outline().equals(other.outline());
    }

    /**
     * Returns this declaration with only the constraints that the earlier one also had, and that therefore hold at
     * every point between the two.
     */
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

    /** Returns a copy with only {@link #database} and {@link #notNull}. */
    public Declaration bare() {
        return new Declaration(database, "", "", List.of(), notNull, "", Optional.empty());
    }

    /** Returns a copy without NOT NULL. */
    public Declaration nullable() {
        return new Declaration(database, type, collation, needs, false, defaultValue, counter);
    }

    /** Returns a copy for a column whose zero dates become NULL: nullable, and without a zero date as its default. */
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
