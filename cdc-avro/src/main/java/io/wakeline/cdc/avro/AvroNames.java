package io.wakeline.cdc.avro;

import io.wakeline.cdc.Column;
import java.util.HexFormat;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Turns any name into a legal Avro name. Different names never give the same result, nor the name of one of a layout's
 * own fields, and the result does not depend on the table's other columns.
 *
 * <p>A character that Avro forbids becomes {@code _xHHHH}, its UTF-16 code. So does an underscore that would make the
 * name look like such an escape, like a flag ({@code a_Present}), or like a header field ({@code INFA_X}).
 */
final class AvroNames {
    private static final Pattern TO_ESCAPE = Pattern.compile(
            "[^A-Za-z0-9_]|^[0-9]|_(?=x[0-9A-F]{4})" + "|_(?=(?:Present|BeforeImage)\\z)|(?<=^INFA)_|(?<=^DTL)_(?=_)");
    private static final Pattern TYPE_NAME = Pattern.compile(
            "null|boolean|int|long|float|double|bytes|string|record|enum|array|map|union|fixed|error|request");

    private AvroNames() {}

    /** For a derived column, {@code DTL__} stays as it is. */
    static String field(Column column) {
        String prefix = column.derived() && column.name().startsWith("DTL__") ? "DTL__" : "";
        return prefix + escape(column.name().substring(prefix.length()));
    }

    /** For a record or a namespace. */
    static String type(String name) {
        return TYPE_NAME.matcher(name).matches() ? code(name.substring(0, 1)) + name.substring(1) : escape(name);
    }

    static String escape(String name) {
        return name.isEmpty() ? "_x0000" : TO_ESCAPE.matcher(name).replaceAll(match -> code(match.group()));
    }

    private static String code(String characters) {
        return characters
                .chars()
                .mapToObj(unit -> "_x" + HexFormat.of().withUpperCase().toHexDigits((char) unit))
                .collect(Collectors.joining());
    }
}
