package io.wakeline.cdc.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Parses what follows {@code DEFAULT}, in a statement or in {@code SHOW CREATE TABLE}, and formats it for a
 * {@code Declaration}.
 */
final class ColumnDefault {

    /** A default that is not a plain constant, and is not passed on to targets. */
    static final Tokens.Token COMPUTED = new Tokens.Token(Tokens.Kind.END, "");

    private static final Map<String, String> CALLS = Map.ofEntries(
            Map.entry("now", "now()"),
            Map.entry("current_timestamp", "now()"),
            Map.entry("localtime", "now()"),
            Map.entry("localtimestamp", "now()"),
            Map.entry("utc_timestamp", "utc_timestamp()"),
            Map.entry("curdate", "curdate()"),
            Map.entry("current_date", "curdate()"),
            Map.entry("uuid", "uuid()"),
            Map.entry("json_array", "'[]'"),
            Map.entry("json_object", "'{}'"));

    private static final int MAX_NUMBER_LENGTH = 100;

    private ColumnDefault() {}

    /**
     * Returns empty for NULL, and a word or string token for a plain constant. Any other default has the kind
     * {@code END}, and its text is the declaration's form of it, if it has one.
     */
    static Optional<Tokens.Token> read(Tokens tokens) {
        if (!tokens.accept("(")) {
            return term(tokens);
        }
        String spelled = tokens.peek().is("(")
                ? ""
                : term(tokens).map(ColumnDefault::spelled).orElse("");
        while (!tokens.atEnd() && !tokens.accept(")")) {
            spelled = "";
            tokens.skip();
        }
        return computed(spelled);
    }

    /**
     * Omits a constant timestamp default, which a statement gives in its session's time zone. The catalog supplies it
     * later.
     */
    static Optional<Tokens.Token> inStatement(Optional<Tokens.Token> given, DataType type) {
        return given.filter(
                token -> !type.name().equals("timestamp") || !spelled(token).startsWith("'"));
    }

    /** Empty if the column has no default, or if its exact value is unknown. */
    static String declared(Optional<Tokens.Token> given, DataType type) {
        String sql = given.map(ColumnDefault::spelled).orElse("");
        ValueKind kind = type.logged().kind();
        if (sql.startsWith("x'")) {
            return kind == ValueKind.BYTES ? bytes(HexFormat.of().parseHex(sql, 2, sql.length() - 1), type) : "";
        } else if (!sql.startsWith("'")) {
            return sql;
        }
        String text = sql.substring(1, sql.length() - 1).replace("''", "'");
        return switch (kind) {
            case BOOLEAN, INT16, INT32, INT64, DECIMAL, FLOAT32, FLOAT64 ->
                text.length() < MAX_NUMBER_LENGTH && text.matches("-?\\d+(\\.\\d*)?([eE]-?\\d{1,3})?")
                        ? quoted(new BigDecimal(text).stripTrailingZeros().toPlainString())
                        : "";
            case BYTES ->
                CharMatcher.ascii().matchesAllOf(text) && !text.contains("?") ? bytes(text.getBytes(UTF_8), type) : "";
            case DATE, TIME, TIMESTAMP, INSTANT ->
                text.matches("[- \\d]+[-:][-: .\\d]+")
                        ? quoted(text.replaceFirst("\\.0*$|(\\.\\d*[1-9])0+$", "$1"))
                        : "";
            // The catalog prints a character outside the basic plane as a question mark.
            default -> text.contains("?") && type.charset().matches("utf(8mb4|16.*|32)") ? "" : sql;
        };
    }

    private static Optional<Tokens.Token> term(Tokens tokens) {
        String sign = tokens.accept("-") ? "-" : "";
        Tokens.Token first = tokens.peek();
        tokens.skip();
        String word = first.kind() == Tokens.Kind.WORD ? first.text().toLowerCase(Locale.ROOT) : "";
        if (word.equals("null")) {
            return Optional.empty();
        } else if (word.equals("true") || word.equals("false")) {
            return Optional.of(new Tokens.Token(Tokens.Kind.WORD, sign + (word.equals("true") ? "1" : "0")));
        } else if (word.matches("\\d+(e\\d*)?")) {
            String number = sign + word + (tokens.accept(".") ? "." + tokens.take(Tokens.Kind.WORD) : "");
            number += number.endsWith("e") && tokens.accept("-") ? "-" + tokens.take(Tokens.Kind.WORD) : "";
            return word.contains("e") || number.contains("e-")
                    ? computed(quoted(number))
                    : Optional.of(new Tokens.Token(Tokens.Kind.WORD, number));
        } else if (word.startsWith("0x")) {
            return hex(word.substring(2));
        } else if (tokens.peek().kind() == Tokens.Kind.STRING) {
            String text = tokens.next().text();
            if (word.equals("b") && sign.isEmpty() && text.matches("[01]{1,64}")) {
                // One bit is how Django writes the default of a boolean.
                return text.length() == 1
                        ? Optional.of(new Tokens.Token(Tokens.Kind.WORD, text))
                        : computed(quoted(new BigInteger(text, 2).toString()));
            }
            boolean readable = word.startsWith("_utf8")
                    || (word.startsWith("_") && CharMatcher.ascii().matchesAllOf(text));
            return word.equals("x") ? hex(text) : computed(readable ? quoted(text) : "");
        } else if (tokens.accept("(")) {
            String call = CALLS.getOrDefault(word, "");
            while (!tokens.atEnd() && !tokens.accept(")")) {
                // The only argument that these calls take is a precision, which is the column's.
                call = call.endsWith("()") ? call : "";
                tokens.skip();
            }
            return computed(call);
        }
        return first.kind() == Tokens.Kind.STRING && sign.isEmpty()
                ? Optional.of(first)
                : computed(CALLS.getOrDefault(word, ""));
    }

    private static Optional<Tokens.Token> hex(String digits) {
        return computed(digits.length() % 2 == 0 && digits.matches("\\p{XDigit}*") ? "x'" + digits + "'" : "");
    }

    private static String bytes(byte[] value, DataType type) {
        return Literals.bytes(
                type.name().equals("binary") && type.length() < 256 ? Arrays.copyOf(value, type.length()) : value);
    }

    private static Optional<Tokens.Token> computed(String spelled) {
        return Optional.of(new Tokens.Token(Tokens.Kind.END, spelled));
    }

    private static String spelled(Tokens.Token token) {
        return token.kind() == Tokens.Kind.END ? token.text() : quoted(token.text());
    }

    private static String quoted(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
