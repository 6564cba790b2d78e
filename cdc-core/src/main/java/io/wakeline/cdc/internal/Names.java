package io.wakeline.cdc.internal;

import java.util.Optional;
import java.util.regex.Pattern;

/** The rule for the names of groups and instances, which become folder names. */
public final class Names {
    private static final Pattern LEGAL = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}");

    private Names() {}

    /** What is wrong with a name, if anything. */
    public static Optional<String> problem(String what, String name) {
        return LEGAL.matcher(name).matches()
                ? Optional.empty()
                : Optional.of("'" + name + "' cannot name " + what + ". Use up to 100 ASCII letters, digits, '_', '-' "
                        + "and '.', and start with a letter or digit");
    }
}
