package io.wakeline.cdc;

import java.util.Optional;

/** One name as a user types it: any letter case, with {@code *} for any run of characters, unless it is quoted. */
public final class NamePattern {
    private final String text;
    private final boolean quoted;

    private NamePattern(String text, boolean quoted) {
        this.text = text;
        this.quoted = quoted;
    }

    /** In double quotes, the text stands for itself alone, and {@code ""} for one quote. */
    public static NamePattern parse(String text) {
        return text.length() > 1 && text.startsWith("\"") && text.endsWith("\"")
                ? new NamePattern(text.substring(1, text.length() - 1).replace("\"\"", "\""), true)
                : new NamePattern(text, false);
    }

    /** A quoted pattern matches only itself. Any other ignores letter case, and takes {@code *} for any run of characters. */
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

    /** The name, if this has no wildcard. */
    public Optional<String> exactName() {
        return quoted || !text.contains("*") ? Optional.of(text) : Optional.empty();
    }

    @Override
    public String toString() {
        return quoted ? '"' + text.replace("\"", "\"\"") + '"' : text;
    }
}
