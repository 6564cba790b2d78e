package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Reads a column's type, as a statement or {@code information_schema} spells it. */
final class TypeParser {
    private static final Map<String, String> SYNONYMS = Map.of(
            "integer",
            "int",
            "bool",
            "tinyint",
            "boolean",
            "tinyint",
            "numeric",
            "decimal",
            "dec",
            "decimal",
            "real",
            "double",
            "character",
            "char");

    private static final int GREATEST_SCALE = 38;

    private TypeParser() {}

    /** The server prints a label in hexadecimal digits if it is not text that its catalog can hold. */
    private static String label(Tokens tokens) {
        if (!tokens.accept("x")) {
            return CharMatcher.is(' ').trimTrailingFrom(tokens.take(Tokens.Kind.STRING));
        }
        String digits = tokens.take(Tokens.Kind.STRING);
        if (!digits.matches("\\p{XDigit}*") || digits.length() % 2 != 0) {
            throw Tokens.notUnderstood();
        }
        return new String(HexFormat.of().parseHex(digits), UTF_8);
    }

    /** The result has no character set yet. An unknown type name is kept unchanged. */
    static DataType read(Tokens tokens) {
        String word = tokens.word();
        String name = SYNONYMS.getOrDefault(word, word);
        if (name.equals("char") && tokens.accept("varying")) {
            name = "varchar";
        }
        tokens.accept("precision");
        List<Integer> numbers = new ArrayList<>();
        List<String> labels = new ArrayList<>();
        if (tokens.accept("(")) {
            do {
                if (name.equals("enum") || name.equals("set")) {
                    labels.add(label(tokens));
                } else {
                    numbers.add(tokens.number());
                }
            } while (tokens.accept(","));
            tokens.expect(")");
        }
        int scale = numbers.size() > 1 ? numbers.get(1) : 0;
        if ((labels.isEmpty() && (name.equals("enum") || name.equals("set")))
                || scale > (List.of("decimal", "float", "double").contains(name) ? GREATEST_SCALE : 0)) {
            throw Tokens.notUnderstood();
        }
        boolean unsigned = false;
        while (tokens.peek().is("unsigned")
                || tokens.peek().is("zerofill")
                || tokens.peek().is("signed")) {
            unsigned |= !tokens.next().is("signed");
        }
        // These numbers choose another type, or round each value.
        if (!numbers.isEmpty()
                && (name.equals("text")
                        || name.equals("blob")
                        || (name.equals("float") && numbers.size() == 1)
                        || (name.equals("year") && numbers.get(0) != 4))) {
            return DataType.of(name + "(" + numbers.get(0) + ")", 0);
        }
        int length = switch (name) {
            case "decimal" -> numbers.isEmpty() || numbers.get(0) == 0 ? 10 : numbers.get(0);
            case "bit" -> numbers.isEmpty() ? 1 : Math.max(1, numbers.get(0));
            case "char", "binary" -> numbers.isEmpty() ? 1 : numbers.get(0);
            case "varchar", "varbinary", "datetime", "timestamp", "time", "float", "double" ->
                numbers.isEmpty() ? 0 : numbers.get(0);
            default -> 0;
        };
        return new DataType(name, unsigned, length, scale, "", labels);
    }
}
