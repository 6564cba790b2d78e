package io.wakeline.cdc.jdbc.internal.dialect;

import io.wakeline.cdc.Column;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Parses a generated column's expression just enough to find its input columns. */
public final class Expressions {
    /** A literal, a quoted name, or a word that is not a function's name or a type's. */
    private static final Pattern TOKEN =
            Pattern.compile("'(?:[^']++|'')*+'|\"((?:[^\"]++|\"\")*+)\"|::[\\w.]++|(\\w++)(?!\\()");

    private Expressions() {}

    /** Returns every name in the expression that may be a column. */
    public static Set<String> namesIn(Column generated) {
        return TOKEN.matcher(Objects.toString(generated.expression(), ""))
                .results()
                .map(token -> token.group(1) != null
                        ? token.group(1).replace("\"\"", "\"")
                        : Objects.toString(token.group(2), ""))
                .collect(Collectors.toSet());
    }
}
