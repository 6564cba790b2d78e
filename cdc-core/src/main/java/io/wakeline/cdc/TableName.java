package io.wakeline.cdc;

import org.jspecify.annotations.Nullable;

/** A table's schema and name, spelled exactly as the source stores them. */
public record TableName(String schema, String name) implements Comparable<TableName> {

    /** Reads {@code schema.name}. A part that holds a dot, a quote, a star or a space goes in double quotes. */
    public static TableName parse(String text) {
        return TablePattern.parse(text)
                .exactName()
                .orElseThrow(() -> new ConfigurationException(text + " is a pattern, but one table is needed here"));
    }

    // Written out, because the generated ones are slow until they are compiled, and each change looks up its table.
    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof TableName that && name.equals(that.name) && schema.equals(that.schema));
    }

    @Override
    public int hashCode() {
        return 31 * schema.hashCode() + name.hashCode();
    }

    @Override
    public int compareTo(TableName other) {
        int bySchema = schema.compareTo(other.schema);
        return bySchema != 0 ? bySchema : name.compareTo(other.name);
    }

    /** The form that {@link #parse} reads. Different tables never have the same text. */
    @Override
    public String toString() {
        return quoted(schema) + "." + quoted(name);
    }

    private static String quoted(String part) {
        boolean plain = !part.isEmpty();
        for (int index = 0; index < part.length() && plain; index++) {
            char next = part.charAt(index);
            plain = ".\"*,".indexOf(next) < 0 && !Character.isSpaceChar(next) && !Character.isISOControl(next);
        }
        return plain ? part : '"' + part.replace("\"", "\"\"") + '"';
    }
}
