package io.wakeline.cdc.jdbc.internal.mariadb;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.JsonText;
import io.wakeline.cdc.jdbc.internal.dialect.MySqlType;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.spi.io.Sql;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Which values the types of MariaDB and MySQL hold exactly. Even in strict mode they round, pad, trim, and treat a
 * number as the index of an enum label.
 */
record MariaDbFits(Connection connection) {

    private static final Map<String, Long> TEXT_BYTES =
            Map.of("tinytext", 0xffL, "text", 0xffffL, "mediumtext", 0xff_ffffL, "longtext", 0xffff_ffffL);

    /** Character sets that have one code per character, and refuse a character that they lack. */
    private static final Pattern EXACT_CHARSETS = Pattern.compile("utf.*|ucs2|latin1|ascii");

    /** MySQL reads these numbers in JSON exactly, and prints them the same: integers, and decimals of up to 15 digits. */
    private static final Pattern SAFE_NUMBER = Pattern.compile("0|-?[1-9]\\d{0,17}|-?(?=.{3,16}$)\\d+\\.(0|\\d*[1-9])");

    private static final int FIRST_YEAR = 1901;
    private static final int LAST_YEAR = 2155;

    Optional<Fit> of(Column source, TargetColumn target) {
        ValueKind kind = source.type().kind();
        MySqlType type = MySqlType.of(target.type().sourceName());
        boolean text = ValueRange.isText(kind);
        boolean integer = ValueRange.isInteger(kind);
        Fit never = Fit.Known.NEVER;
        return Optional.ofNullable(
                switch (type.name()) {
                    case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" ->
                        kind == ValueKind.BYTES ? never : ofText(source.type(), type, target.charset());
                    case "enum" -> text ? cell -> type.labels().contains(asInCatalog(cell)) : never;
                    case "set" -> text ? cell -> isSet(asInCatalog(cell), type.labels()) : never;
                    case "year" ->
                        integer
                                ? cell -> cell.asLong() == 0
                                        || (cell.asLong() >= FIRST_YEAR
                                                && cell.asLong() <= LAST_YEAR
                                                && !type.numbers().contains(2))
                                : never;
                    case "bit" ->
                        kind == ValueKind.BOOLEAN
                                ? Fit.Known.ALWAYS
                                : integer || source.type().sourceName().equals("bit")
                                        ? cell -> !cell.asText().startsWith("-")
                                                && new BigInteger(cell.asText()).bitLength()
                                                        <= type.numbers().get(0)
                                        : never;
                    case "binary" ->
                        text || kind == ValueKind.BYTES
                                ? cell -> cell.byteLength() == type.numbers().get(0)
                                : never;
                    case "varbinary", "tinyblob", "blob", "mediumblob", "longblob" ->
                        text || kind == ValueKind.BYTES ? Fit.Known.ALWAYS : never;
                    case "float", "double" ->
                        type.roundsFloats() && ValueRange.isNumber(kind)
                                ? cell -> ValueRange.holds(target.type(), cell) && keepsDecimals(cell, type)
                                : null;
                    case "json" ->
                        JsonText.isJson(source)
                                ? this::keepsDocument
                                : text
                                        ? cell ->
                                                JsonText.numbers(cell.asText()).isPresent()
                                                        && roundTrips(cell.asText(), "json")
                                        : never;
                    case "uuid", "inet4", "inet6" ->
                        source.type().sourceName().equals(type.name())
                                ? Fit.Known.ALWAYS
                                : text ? cell -> roundTrips(cell.asText(), type.name()) : never;
                    case "geometry",
                            "point",
                            "linestring",
                            "polygon",
                            "multipoint",
                            "multilinestring",
                            "multipolygon",
                            "geometrycollection",
                            "geomcollection",
                            "vector" -> kind == ValueKind.BYTES ? Fit.Known.ALWAYS : never;
                    default -> null;
                });
    }

    /** The server silently trims trailing spaces from text that is too long, and always from a {@code CHAR}. */
    private Fit ofText(ColumnType source, MySqlType type, String charset) {
        boolean exactCharset = EXACT_CHARSETS.matcher(charset).matches();
        if (type.name().equals("longtext") && exactCharset) {
            return Fit.Known.ALWAYS;
        }
        boolean trims = type.name().equals("char") && !ValueRange.isFixedLength(source);
        long maxBytes = TEXT_BYTES.getOrDefault(type.name(), Long.MAX_VALUE);
        long maxCharacters =
                type.numbers().isEmpty() ? Long.MAX_VALUE : type.numbers().get(0);
        return cell -> {
            String text = cell.kind() == ValueKind.BOOLEAN ? "1" : cell.asText();
            if (text.codePointCount(0, text.length()) > maxCharacters || (trims && text.endsWith(" "))) {
                return false;
            } else if (charset.startsWith("utf8")) {
                return 3L * text.length() <= maxBytes || text.getBytes(UTF_8).length <= maxBytes;
            } else if (exactCharset && 4L * text.length() <= maxBytes) {
                return true;
            }
            List<String> stored = Sql.rows(
                            connection,
                            "select convert(v using utf8mb4), length(v) from (select convert(? using " + charset
                                    + ") v) given",
                            text)
                    .get(0);
            return stored.get(0).equals(text) && Long.parseLong(stored.get(1)) <= maxBytes;
        };
    }

    /** The server converts every number that is not a 64-bit integer to a double, and not always to the nearest one. */
    private boolean keepsDocument(Cell cell) throws SQLException {
        Optional<List<String>> numbers = JsonText.numbers(cell.asText());
        List<String> doubtful = numbers.orElse(List.of()).stream()
                .filter(SAFE_NUMBER.asMatchPredicate().negate())
                .toList();
        if (doubtful.isEmpty()) {
            return numbers.isPresent();
        }
        List<String> stored =
                JsonText.numbers(printed(doubtful.toString(), "json")).orElse(List.of());
        return stored.size() == doubtful.size()
                && Streams.zip(doubtful.stream(), stored.stream(), MariaDbFits::isSameNumber)
                        .allMatch(same -> same);
    }

    /** Without an exponent, trailing zeros matter: 19.90 is not 19.9. */
    private static boolean isSameNumber(String given, String stored) {
        return CharMatcher.anyOf("eE").matchesAnyOf(given)
                ? new BigDecimal(given).compareTo(new BigDecimal(stored)) == 0
                : new BigDecimal(stored).toPlainString().equals(new BigDecimal(given).toPlainString());
    }

    private boolean roundTrips(String text, String type) throws SQLException {
        return printed(text, type).equals(text);
    }

    /** Empty if the server refuses the text. */
    private String printed(String text, String type) throws SQLException {
        try {
            return Sql.text(connection, "select cast(cast(? as " + type + ") as char)", text);
        } catch (SQLException refused) {
            if (!Refusals.isAboutData(refused)) {
                throw refused;
            }
            return "";
        }
    }

    /**
     * Whether a value survives the rounding of {@code FLOAT(M,D)} or {@code DOUBLE(M,D)}. A value from such a source
     * column has already been rounded by the server, and not always to the nearest double.
     */
    private static boolean keepsDecimals(Cell cell, MySqlType type) {
        if (!cell.asText().matches("-?\\d.*")) {
            return false;
        }
        BigDecimal given = new BigDecimal(cell.asText());
        double value = cell.kind() == ValueKind.FLOAT32 ? cell.asFloat() : given.doubleValue();
        double unit = Math.pow(10, type.numbers().get(1));
        double rounded = Math.floor(value) + Math.rint((value - Math.floor(value)) * unit) / unit;
        return type.name().equals("float")
                ? (float) rounded == (float) value
                : rounded == value
                        || (cell.kind() != ValueKind.FLOAT32
                                && given.stripTrailingZeros().scale()
                                        <= type.numbers().get(1));
    }

    /** The server sorts a set's members, and drops one that is there twice. */
    private static boolean isSet(String text, List<String> labels) {
        List<String> members = Splitter.on(',').splitToList(text);
        return text.isEmpty()
                || labels.stream().filter(members::contains).toList().equals(members);
    }

    private static String asInCatalog(Cell cell) {
        return cell.asText().replaceAll("[^\\x00-\\uffff]", "?");
    }
}
