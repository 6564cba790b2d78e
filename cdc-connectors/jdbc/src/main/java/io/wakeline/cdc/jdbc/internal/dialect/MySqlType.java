package io.wakeline.cdc.jdbc.internal.dialect;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A type as MySQL and MariaDB spell it, in a target's catalog or in a source's declaration.
 *
 * @param numbers those in its parentheses
 * @param labels those of an {@code ENUM} or a {@code SET}
 */
public record MySqlType(String name, List<Integer> numbers, List<String> labels) {

    private static final Pattern LABEL = Pattern.compile("(?s)'((?:[^'\\\\]++|''|\\\\.)*+)'");
    private static final Pattern ESCAPE = Pattern.compile("(?s)''|\\\\.");
    private static final Pattern LIMITS = Pattern.compile("^\\w+\\(([\\d,]+)\\)");

    public static MySqlType of(String spelled) {
        Matcher limits = LIMITS.matcher(spelled);
        return new MySqlType(
                spelled.replaceFirst("(?s)\\W.*", ""),
                limits.find()
                        ? Splitter.on(',')
                                .splitToStream(limits.group(1))
                                .map(Integer::valueOf)
                                .toList()
                        : List.of(),
                LABEL.matcher(spelled)
                        .results()
                        .map(label -> ESCAPE.matcher(label.group(1)).replaceAll(MySqlType::unescaped))
                        .toList());
    }

    /** Whether it is an {@code ENUM} whose labels are all known. The catalog prints some characters as question marks. */
    public boolean isKnownEnum() {
        return name.equals("enum") && labels.stream().noneMatch(CharMatcher.anyOf("?\uFFFD\0")::matchesAnyOf);
    }

    /** Whether it is a {@code FLOAT(M,D)} or {@code DOUBLE(M,D)}, which rounds to a fixed number of decimals. */
    public boolean roundsFloats() {
        return (name.equals("float") || name.equals("double")) && numbers.size() == 2;
    }

    private static String unescaped(MatchResult escape) {
        char last = escape.group().charAt(1);
        int known = "0nrZ".indexOf(last);
        return Matcher.quoteReplacement(String.valueOf(known < 0 ? last : "\0\n\r\032".charAt(known)));
    }
}
