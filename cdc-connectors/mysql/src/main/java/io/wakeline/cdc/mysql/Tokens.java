package io.wakeline.cdc.mysql;

import com.google.common.primitives.Ints;
import io.wakeline.cdc.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Splits a statement into tokens as the server's lexer does. Comments are dropped, except executable ones. */
final class Tokens {
    /** A statement cannot be parsed, or its effect is not known exactly. */
    static final class Inexact extends RuntimeException {
        Inexact(String reason) {
            super(reason, null, false, false);
        }
    }

    enum Kind {
        WORD,
        QUOTED_NAME,
        STRING,
        SYMBOL,
        END
    }

    record Token(Kind kind, String text) {
        boolean is(String word) {
            return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equalsIgnoreCase(word);
        }

        boolean isName() {
            return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
        }
    }

    private static final Token END = new Token(Kind.END, "");

    /** Fewer digits are the start of the comment's content. */
    private static final Pattern VERSION = Pattern.compile("\\d{5,6}");

    private final Query query;
    private final String sql;
    private final List<Token> ahead = new ArrayList<>();
    private int at;
    private boolean inRunComment;

    Tokens(Query query) {
        this.query = query;
        this.sql = query.sql();
    }

    Query query() {
        return query;
    }

    Token peek() {
        return peek(0);
    }

    Token next() {
        peek();
        return ahead.remove(0);
    }

    boolean atEnd() {
        return peek().kind() == Kind.END || peek().is(";");
    }

    /** Consumes these words, if they come next. */
    boolean accept(String... words) {
        for (int index = 0; index < words.length; index++) {
            if (!peek(index).is(words[index])) {
                return false;
            }
        }
        ahead.subList(0, words.length).clear();
        return true;
    }

    /** Consumes one of these words, if it comes next. */
    boolean acceptAny(String... words) {
        return Stream.of(words).anyMatch(this::accept);
    }

    void expect(String word) {
        if (!accept(word)) {
            throw notUnderstood();
        }
    }

    String take(Kind kind) {
        if (peek().kind() != kind) {
            throw notUnderstood();
        }
        return next().text();
    }

    String name() {
        return take(peek().kind() == Kind.QUOTED_NAME ? Kind.QUOTED_NAME : Kind.WORD);
    }

    /**
     * Reads a keyword, character set or collation, in lower case. Throws for {@code DEFAULT}, whose meaning is not in
     * the statement.
     */
    String word() {
        if (peek().is("default")) {
            throw notUnderstood();
        }
        return (peek().kind() == Kind.STRING ? next().text() : name()).toLowerCase(Locale.ROOT);
    }

    int number() {
        return Optional.ofNullable(Ints.tryParse(take(Kind.WORD))).orElseThrow(Tokens::notUnderstood);
    }

    TableName table() {
        String first = name();
        return accept(".") ? new TableName(first, name()) : new TableName(query.database(), first);
    }

    /** Skips one token or, at an opening parenthesis, everything up to the matching one. */
    void skip() {
        for (int depth = next().is("(") ? 1 : 0; depth > 0 && peek().kind() != Kind.END; ) {
            Token token = next();
            depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
        }
    }

    static Inexact notUnderstood() {
        return new Inexact("it was changed by a statement that Wakeline does not follow");
    }

    private Token peek(int index) {
        while (ahead.size() <= index) {
            ahead.add(lex());
        }
        return ahead.get(index);
    }

    private Token lex() {
        skipSpace();
        if (at >= sql.length()) {
            return END;
        }
        char first = sql.charAt(at);
        if (first == '`' || first == '\'' || first == '"') {
            return quoted(
                    first, first == '`' || (first == '"' && query.quotesNames()) ? Kind.QUOTED_NAME : Kind.STRING);
        }
        int start = at++;
        while (isOfWord(first) && at < sql.length() && isOfWord(sql.charAt(at))) {
            at++;
        }
        return new Token(isOfWord(first) ? Kind.WORD : Kind.SYMBOL, sql.substring(start, at));
    }

    private void skipSpace() {
        while (at < sql.length()) {
            if (sql.charAt(at) <= ' ') {
                at++;
            } else if (sql.startsWith("/*!", at) || (query.runsMariaDbComments() && sql.startsWith("/*M!", at))) {
                // No version check is needed: the server logs a comment that was too new for it as a plain comment.
                inRunComment = true;
                at = sql.indexOf('!', at) + 1;
                Matcher version = VERSION.matcher(sql).region(at, sql.length());
                at = version.lookingAt() ? version.end() : at;
            } else if (inRunComment && sql.startsWith("*/", at)) {
                inRunComment = false;
                at += 2;
            } else if (sql.startsWith("/*", at)) {
                skipPast("*/", at + 2);
            } else if (sql.charAt(at) == '#'
                    || (sql.startsWith("--", at) && (at + 2 == sql.length() || sql.charAt(at + 2) <= ' '))) {
                skipPast("\n", at);
            } else {
                return;
            }
        }
    }

    private void skipPast(String ending, int from) {
        int found = sql.indexOf(ending, from);
        at = found < 0 ? sql.length() : found + ending.length();
    }

    private Token quoted(char quote, Kind kind) {
        StringBuilder text = new StringBuilder();
        for (at++; at < sql.length(); at++) {
            char next = sql.charAt(at);
            if (next == quote && (++at == sql.length() || sql.charAt(at) != quote)) {
                break;
            } else if (next == '\\' && kind == Kind.STRING && query.hasEscapes() && at + 1 < sql.length()) {
                char escaped = sql.charAt(++at);
                int known = "0bnrtZ".indexOf(escaped);
                text.append(escaped == '%' || escaped == '_' ? "\\" : "")
                        .append(known < 0 ? escaped : "\0\b\n\r\t\032".charAt(known));
            } else {
                text.append(next);
            }
        }
        return new Token(kind, text.toString());
    }

    private static boolean isOfWord(char character) {
        return character >= 0x80 || character == '_' || character == '$' || Character.isLetterOrDigit(character);
    }
}
