package io.wakeline.cdc.logger;

import io.wakeline.cdc.ConfigurationException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a group definition file: one statement a line, with keywords in any case.
 *
 * <pre>
 * GROUP=name    GROUP=(name,"mask")    REG=name    REG=prefix*    SCHEMA=name
 * </pre>
 */
final class GroupFileParser {
    private static final String WORD = "((?:\"[^\"]*+\")++|[^\\s,;()=\"\\uFFFD]++)";
    private static final Pattern STATEMENT = Pattern.compile("([A-Za-z]++)\\s*+=\\s*+(.*+)", Pattern.DOTALL);
    private static final Pattern NAME = Pattern.compile(WORD + "\\s*+;?");
    private static final Pattern GROUP =
            Pattern.compile("\\(\\s*+" + WORD + "\\s*+(?:,\\s*+" + WORD + "\\s*+)?\\)\\s*+;?");

    private static final int MOST_BAD_LINES = 100;

    private GroupFileParser() {}

    static GroupDefinitions parse(String text, String file) {
        if (text.indexOf(0) >= 0) {
            throw new ConfigurationException(file + " is not UTF-8 text. Save it with the encoding UTF-8");
        }
        GroupDefinitions.Builder builder = GroupDefinitions.builder();
        List<String> lines = withoutComments(
                        text.replace("\uFEFF", "").replace('\u00A0', ' ').replaceAll("\r\n?", "\n"))
                .lines()
                .toList();
        for (int index = 0, bad = 0; index < lines.size() && bad < MOST_BAD_LINES; index++) {
            builder.at(file + ":" + (index + 1));
            if (!lines.get(index).isBlank() && !statement(lines.get(index).strip(), builder)) {
                builder.reject(
                        "expected one statement in UTF-8: GROUP=name, GROUP=(name,\"mask\"), REG=name or SCHEMA=name"
                                + (++bad == MOST_BAD_LINES ? ". The file is not read any further" : ""));
            }
        }
        return builder.build();
    }

    /** Returns false if the line is not a valid statement. */
    private static boolean statement(String line, GroupDefinitions.Builder builder) {
        Matcher statement = STATEMENT.matcher(line);
        String keyword = statement.matches() ? statement.group(1).toUpperCase(Locale.ROOT) : "";
        String value = keyword.isEmpty() ? "" : statement.group(2);
        Matcher name = NAME.matcher(value);
        Matcher group = GROUP.matcher(value);
        if (keyword.equals("GROUP") && group.matches() && group.group(2) != null) {
            builder.group(unquoted(group.group(1)), unquoted(group.group(2)));
        } else if (keyword.equals("GROUP") && (group.matches() || name.matches())) {
            builder.group(unquoted((group.matches() ? group : name).group(1)));
        } else if (keyword.equals("REG") && name.matches()) {
            builder.registration(unquoted(name.group(1)));
        } else if (keyword.equals("SCHEMA") && name.matches()) {
            builder.schema(unquoted(name.group(1)));
        } else {
            return false;
        }
        return true;
    }

    private static String unquoted(String word) {
        return word.replaceAll("^([\"'])(.*)\\1$", "$2");
    }

    /** Keeps the line breaks. A comment that is opened and not closed before the next one ends with its line. */
    private static String withoutComments(String text) {
        StringBuilder kept = new StringBuilder();
        boolean quoted = false;
        for (int at = 0; at < text.length(); ) {
            char next = text.charAt(at);
            int end = quoted
                    ? at
                    : next == '#' ? lineEnd(text, at) : text.startsWith("/*", at) ? commentEnd(text, at) : at;
            if (end > at) {
                kept.append(' ').append("\n".repeat((int) text.substring(at, end)
                        .chars()
                        .filter(each -> each == '\n')
                        .count()));
                at = end;
            } else {
                quoted = next != '\n' && quoted != (next == '"');
                kept.append(next);
                at++;
            }
        }
        return kept.toString();
    }

    private static int commentEnd(String text, int start) {
        boolean inFirstLine = true;
        for (int at = start + 2; at < text.length() && (inFirstLine || !text.startsWith("/*", at)); at++) {
            if (text.startsWith("*/", at)) {
                return at + 2;
            }
            inFirstLine &= text.charAt(at) != '\n';
        }
        return lineEnd(text, start);
    }

    private static int lineEnd(String text, int start) {
        int end = text.indexOf('\n', start);
        return end < 0 ? text.length() : end;
    }
}
