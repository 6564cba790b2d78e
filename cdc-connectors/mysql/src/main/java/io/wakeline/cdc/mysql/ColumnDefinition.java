package io.wakeline.cdc.mysql;

import com.google.common.base.CharMatcher;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.ValueKind;
import java.math.BigDecimal;
import java.text.Collator;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A column as {@code ADD}, {@code MODIFY} or {@code CHANGE} defines it.
 *
 * @param fallback its default: empty if it has none or that is NULL, and a token of the kind {@code END} if it is not a
 *     plain constant
 * @param after the column that it is to follow; the empty name puts it first
 */
record ColumnDefinition(ColumnSpec spec, Optional<Tokens.Token> fallback, Optional<String> after) {
    private static final int LONGEST_VARCHAR = 65_532;

    /** A column of the primary key is {@code NOT NULL}, whatever its definition says. */
    enum Role {
        KEY,
        OTHER
    }

    /** Reads from its name up to the end of its clause. */
    static ColumnDefinition read(Tokens tokens, String tableCharset, Flavor flavor, Role role) {
        String name = tokens.name();
        DataType type = TypeParser.read(tokens);
        String charset = tableCharset;
        boolean json = type.name().equals("json");
        if (json && flavor == Flavor.MARIADB) {
            type = DataType.of("longtext", 0);
            charset = "utf8mb4";
        }
        // Without an explicit NULL, server settings decide whether a timestamp is nullable and defaults to the current
        // time.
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
                nullable = true;
            } else if (tokens.accept("default")) {
                fallback = ColumnDefault.read(tokens);
            } else if (tokens.accept("on", "update")) {
                ColumnDefault.read(tokens);
            } else if (tokens.accept("auto_increment")) {
                counts = true;
                nullable = false;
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
        nullable &= role == Role.OTHER;
        if (type.name().matches("geom(etry)?collection")) {
            type = DataType.of(flavor == Flavor.MYSQL ? "geomcollection" : "geometrycollection", 0);
        }
        if (type.logged().kind() == ValueKind.OTHER
                || (type.holdsText() && charset.equals(Charsets.BINARY))
                || mayBeChanged(type.in(charset), fallback, tokens.query(), flavor)) {
            throw Tokens.notUnderstood();
        }
        ColumnSpec spec = ColumnSpec.of(name, type.in(charset), nullable, collation);
        spec = (counts ? spec.counting() : spec).declared().withDefault(ColumnDefault.inStatement(fallback, type));
        return new ColumnDefinition(
                json ? spec.holdingJson() : spec, unsaid ? Optional.of(ColumnDefault.COMPUTED) : fallback, after);
    }

    /**
     * Whether the server may have created a different column than the statement says, with at most a warning. It
     * replaces the characters of a label that the character set lacks. In non-strict mode it also turns a long
     * {@code VARCHAR} into {@code TEXT}, picks the first of labels that compare as equal, and in MySQL drops the
     * default of a {@code TEXT}.
     */
    private static boolean mayBeChanged(DataType type, Optional<Tokens.Token> fallback, Query query, Flavor flavor) {
        if (!type.labels().stream().allMatch(label -> fits(label, type.charset()))) {
            return true;
        }
        Collator loose = Collator.getInstance(Locale.ROOT);
        loose.setStrength(Collator.PRIMARY);
        boolean tooLong = type.name().startsWith("var")
                && (long) type.length() * Charsets.widest(type.charset()) > LONGEST_VARCHAR;
        long labelsLikeDefault = fallback.stream()
                .flatMap(token -> type.labels().stream().filter(label -> loose.equals(label, token.text())))
                .count();
        boolean dropsDefault = fallback.isPresent() && flavor == Flavor.MYSQL && DataType.TEXTS.contains(type.name());
        return !query.isStrict() && (tooLong || labelsLikeDefault > 1 || dropsDefault);
    }

    /** Whether the character set is known to have all of this text. */
    private static boolean fits(String text, String charset) {
        return switch (charset) {
            case "utf8mb4" -> true;
            case "utf8mb3" -> text.chars().noneMatch(next -> Character.isSurrogate((char) next));
            case "latin1" -> text.chars().allMatch(next -> next < 0x80 || (next >= 0xa0 && next <= 0xff));
            default -> !charset.equals("swe7") && CharMatcher.ascii().matchesAllOf(text);
        };
    }

    /** The value of existing rows once the column is added, in the form that {@link RowBuilder#add} takes. */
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
        boolean fitsCharset = fits(text, type.charset());
        if (constant.kind() == Tokens.Kind.END) {
            return null;
        } else if (DataType.INTEGERS.contains(type.name()) || type.name().equals("decimal")) {
            // The server takes a number with an exponent for a double, and rounds it.
            if (!text.matches("[-+]?[\\d.]+")) {
                return null;
            }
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
            default -> type.holdsText() && quoted && fitsCharset && text.equals(text.stripTrailing()) ? text : null;
        };
    }

    private Tokens.Inexact unknownValues() {
        return new Tokens.Inexact("column " + spec.name() + " was added with values that its statement does not show");
    }
}
