package io.wakeline.cdc;

import java.util.regex.Pattern;

/** A table's schema and name, spelled exactly as the source stores them. */
public record TableName(String schema, String name) implements Comparable<TableName> {
    private static final Pattern PLAIN = Pattern.compile("[^.\"*,\\p{Z}\\p{Cc}]+");

    /** Reads {@code schema.name}. A part that holds a dot, a quote, a star or a space goes in double quotes. */
    public static TableName parse(String text) {
        return TablePattern.parse(text)
                .exactName()
                .orElseThrow(() -> new ConfigurationException(text + " is a pattern, but one table is needed here"));
    }

    @Override
    public int compareTo(TableName other) {
        int bySchema = schema.compareTo(other.schema);
        return bySchema != 0 ? bySchema : name.compareTo(other.name);
    }

    /** The form that {@link #parse} reads. Different tables never print alike. */
    @Override
    public String toString() {
        return quoted(schema) + "." + quoted(name);
    }

    private static String quoted(String part) {
        return PLAIN.matcher(part).matches() ? part : '"' + part.replace("\"", "\"\"") + '"';
    }
}
