package io.wakeline.cdc.mysql;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column as {@code ADD}, {@code MODIFY} or {@code CHANGE} defines it.
 *
 * @param fallback its default: empty if it has none or that is NULL, and a token of the kind {@code END} if it is no plain constant
 * @param after the column that it is to follow; the empty name puts it first
 */
record ColumnDefinition(ColumnSpec spec, Optional<Tokens.Token> fallback, Optional<String> after) {

    /** Reads from its name up to the end of its clause. */
    static ColumnDefinition read(Tokens tokens, String tableCharset, Flavor flavor) {
        String name = tokens.name();
        DataType type = TypeParser.read(tokens);
        String charset = tableCharset;
        boolean json = type.name().equals("json");
        if (json && flavor == Flavor.MARIADB) {
            type = DataType.of("longtext", 0);
            charset = "utf8mb4";
        }
        // Whether a timestamp may be NULL, and gets the present time, is otherwise up to the server's settings.
        boolean unsaid = type.name().equals("timestamp");
        boolean nullable = true;
        boolean counts = false;
        String collation = "";
        Optional<Tokens.Token> fallback = Optional.empty();
        Optional<String> after = Optional.empty();
        while (!tokens.atEnd() && !tokens.peek().is(",") && !tokens.peek().is(")")) {
            if (tokens.accept("character", "set") || tokens.accept("charset")) {
                charset = tokens.word();
            } else if (tokens.accept("collate")) {
                collation = tokens.word();
                charset = collation.startsWith("uca1400") ? charset : collation.replaceFirst("_.*", "");
            } else if (tokens.accept("not", "null")) {
                nullable = false;
            } else if (tokens.accept("null")) {
                unsaid = false;
            } else if (tokens.accept("default")) {
                fallback = ColumnDefault.read(tokens);
            } else if (tokens.accept("on", "update")) {
                ColumnDefault.read(tokens);
            } else if (tokens.accept("auto_increment")) {
                counts = true;
            } else if (tokens.acceptAny("comment", "check")) {
                tokens.skip();
            } else if (tokens.accept("first")) {
                after = Optional.of("");
            } else if (tokens.accept("after")) {
                after = Optional.of(tokens.name());
            } else if (!tokens.accept("unique", "key") && !tokens.acceptAny("unique", "invisible", "visible")) {
                throw Tokens.notUnderstood();
            }
        }
        if (type.logged().kind() == ValueKind.OTHER || (type.holdsText() && charset.equals(Charsets.BINARY))) {
            throw Tokens.notUnderstood();
        }
        ColumnSpec spec = ColumnSpec.of(name, type.in(charset), nullable, collation);
        spec = (counts ? spec.counting() : spec).declared().withDefault(ColumnDefault.inStatement(fallback, type));
        return new ColumnDefinition(
                json ? spec.holdingJson() : spec, unsaid ? Optional.of(ColumnDefault.COMPUTED) : fallback, after);
    }

    /** What the rows that exist hold in it once it is added, as {@link RowBuilder#add} takes it. */
    @Nullable
    Object backfill() {
        boolean counts = spec.counts();
        if (fallback.isEmpty() && spec.column().nullable() && !counts) {
            return null;
        }
        try {
            return Optional.ofNullable(counts ? null : valueOf(fallback.orElseGet(this::implied)))
                    .orElseThrow(this::unknownValues);
        } catch (ArithmeticException | NumberFormatException | DateTimeParseException rounded) {
            throw unknownValues();
        }
    }

    private Tokens.Token implied() {
        DataType type = spec.type();
        return type.name().equals("enum")
                ? new Tokens.Token(Tokens.Kind.STRING, type.labels().get(0))
                : type.holdsText() ? new Tokens.Token(Tokens.Kind.STRING, "") : new Tokens.Token(Tokens.Kind.WORD, "0");
    }

    /** Null where the server may have converted the constant. */
    private @Nullable Object valueOf(Tokens.Token constant) {
        DataType type = spec.type();
        String text = constant.text();
        boolean quoted = constant.kind() == Tokens.Kind.STRING;
        boolean fitsCharset = CharMatcher.ascii().matchesAllOf(text)
                ? !type.charset().equals("swe7")
                : type.charset().equals("utf8mb4");
        if (constant.kind() == Tokens.Kind.END) {
            return null;
        } else if (DataType.INTEGERS.contains(type.name()) || type.name().equals("decimal")) {
            BigDecimal number = new BigDecimal(text).setScale(type.scale());
            return spec.column().type().kind() == ValueKind.DECIMAL ? number : (Object) number.longValueExact();
        }
        return switch (type.name()) {
            case "double" -> type.length() == 0 ? new BigDecimal(text).doubleValue() : null;
            case "float" -> type.length() == 0 ? (float) new BigDecimal(text).doubleValue() : null;
            case "date" -> quoted && !text.startsWith("0000") ? LocalDate.parse(text) : null;
            case "datetime" ->
                quoted && text.matches("(?!0000)[-\\d]{10} [:\\d]{8}(\\.\\d{0," + type.length() + "})?")
                        ? LocalDateTime.parse(text.replace(' ', 'T'))
                        : null;
            case "enum", "set" ->
                quoted
                                && fitsCharset
                                && (type.labels().contains(text)
                                        || (text.isEmpty() && type.name().equals("set")))
                        ? text
                        : null;
            default -> type.holdsText() && quoted && fitsCharset && !text.endsWith(" ") ? text : null;
        };
    }

    private Tokens.Inexact unknownValues() {
        return new Tokens.Inexact("column " + spec.name() + " was added with values that its statement does not show");
    }
}
