package io.wakeline.cdc;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Selects tables by {@code schema.name}. Each part is a {@link NamePattern}: {@code public.*}, {@code *."Order"}. */
public final class TablePattern {
    private static final String PART = "((?:\"[^\"]*+\")++|[^.\"]++)";
    private static final Pattern FORM = Pattern.compile(PART + "\\." + PART);

    private final NamePattern schema;
    private final NamePattern name;

    private TablePattern(NamePattern schema, NamePattern name) {
        this.schema = schema;
        this.name = name;
    }

    /**
     * Reads {@code schema.table}, in which {@code *} is any run of characters. Throws a {@link ConfigurationException}
     * for any other text.
     */
    public static TablePattern parse(String text) {
        return tryParse(text)
                .orElseThrow(
                        () -> new ConfigurationException(
                                "'" + text + "' does not name a table. Write "
                                        + "schema.table, as in public.orders or public.*, and put a part that holds a dot in double quotes"));
    }

    /** Returns a pattern that matches only this table, in exactly its letter case. */
    public static TablePattern exactly(TableName table) {
        return parse('"' + table.schema().replace("\"", "\"\"") + "\".\""
                + table.name().replace("\"", "\"\"") + '"');
    }

    /** Like {@link #parse}, but returns empty if the text does not have two parts. */
    public static Optional<TablePattern> tryParse(String text) {
        Matcher parts = FORM.matcher(text.strip());
        return parts.matches()
                ? Optional.of(new TablePattern(NamePattern.parse(parts.group(1)), NamePattern.parse(parts.group(2))))
                : Optional.empty();
    }

    /** Returns whether the table matches. Letter case matters only in a part that was in double quotes. */
    public boolean matches(TableName table) {
        return name.matches(table.name()) && schema.matches(table.schema());
    }

    /** The part before the dot. */
    public NamePattern schema() {
        return schema;
    }

    /** The part after the dot. */
    public NamePattern name() {
        return name;
    }

    /** Returns the table's name if this pattern has no wildcard, and otherwise empty. */
    public Optional<TableName> exactName() {
        return schema.exactName().flatMap(left -> name.exactName().map(right -> new TableName(left, right)));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TablePattern that && toString().equals(that.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }
}
