package io.wakeline.cdc;

import java.util.Optional;

/**
 * A pattern for one name, as a user types it. Unless it is quoted, it ignores letter case, and {@code *} matches any
 * run of characters.
 */
public final class NamePattern {
    private final String text;
    private final boolean quoted;

    private NamePattern(String text, boolean quoted) {
        this.text = text;
        this.quoted = quoted;
    }

    /** Parses a pattern. Text in double quotes is matched exactly, with {@code ""} standing for one quote. */
    public static NamePattern parse(String text) {
        return text.length() > 1 && text.startsWith("\"") && text.endsWith("\"")
                ? new NamePattern(text.substring(1, text.length() - 1).replace("\"\"", "\""), true)
                : new NamePattern(text, false);
    }

    /**
     * Returns whether the name matches. A quoted pattern matches only its exact text. An unquoted one ignores letter
     * case, and {@code *} matches any run of characters.
     */
    public boolean matches(String name) {
        if (quoted) {
            return text.equals(name);
        }
        // On a mismatch only the last star grows, so the cost is at most the product of the two lengths.
        int at = 0;
        int afterStar = -1;
        int starEnd = 0;
        for (int index = 0; index < name.length(); ) {
            if (at < text.length() && text.charAt(at) == '*') {
                afterStar = ++at;
                starEnd = index;
            } else if (text.regionMatches(true, at, name, index, 1)) {
                at++;
                index++;
            } else if (afterStar < 0) {
                return false;
            } else {
                at = afterStar;
                index = ++starEnd;
            }
        }
        return text.substring(at).chars().allMatch(rest -> rest == '*');
    }

    /** Returns the name if this pattern has no wildcard, and otherwise empty. */
    public Optional<String> exactName() {
        return quoted || !text.contains("*") ? Optional.of(text) : Optional.empty();
    }

    @Override
    public String toString() {
        return quoted ? '"' + text.replace("\"", "\"\"") + '"' : text;
    }
}
