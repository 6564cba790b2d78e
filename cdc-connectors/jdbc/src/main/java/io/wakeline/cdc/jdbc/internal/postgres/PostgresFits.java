package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.Conversions;
import io.wakeline.cdc.jdbc.internal.dialect.JsonText;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.replica.CommonForm;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Which values PostgreSQL's types hold exactly, for types other than numbers, varchars and times. For a type that is
 * not listed, the server is asked about each value.
 */
record PostgresFits(Connection connection, Dialect dialect) {

    /** The type under any domains, and its category. */
    private static final String BASE_TYPE = """
            with recursive chain (oid) as (
              select atttypid from pg_attribute where attrelid = ?::regclass and attname = ?
              union all select typbasetype from chain join pg_type using (oid) where typtype = 'd')
            select case typtype when 'e' then 'an enum' else typname end, typcategory from chain join pg_type using (oid) where typtype <> 'd'""";

    private static final Set<String> USUAL = Set.of("text", "uuid", "bytea", "json", "jsonb", "boolean", "interval");
    private static final Pattern UUID_TEXT = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    /** The escape of a NUL, and not an escaped backslash before those digits. */
    private static final Pattern ESCAPED_NUL = Pattern.compile("(?<!\\\\)(?:\\\\\\\\)*+\\\\u0000");

    Optional<Fit> of(TargetTable table, Column source, TargetColumn target) throws SQLException {
        ColumnType from = source.type();
        ColumnType to = target.type();
        if (from.kind() == ValueKind.OTHER
                && (ValueRange.isNamed(to, from.sourceName()) || to.sourceName().startsWith("money["))) {
            return Optional.of(Fit.Known.ALWAYS);
        } else if (to.kind() == ValueKind.TIME && from.kind() == ValueKind.TIME) {
            return Optional.of(
                    cell -> cell.isSpecial() ? cell.asText().equals("24:00:00") : ValueRange.holds(to, cell));
        } else if (to.kind() != ValueKind.OTHER) {
            return Optional.empty();
        } else if (from.kind() == ValueKind.OTHER
                && to.sourceName().contains("(")
                && withoutLimits(from).equals(withoutLimits(to))) {
            return Optional.of(Fit.Known.NEVER);
        }
        List<String> base = USUAL.contains(to.sourceName())
                ? List.of(to.sourceName(), "")
                : Sql.rows(connection, BASE_TYPE, table.name(), target.name()).get(0);
        return Optional.of(of(source, to, base.get(0), base.get(1)));
    }

    private Fit of(Column source, ColumnType target, String base, String category) {
        ValueKind kind = source.type().kind();
        boolean text = ValueRange.isText(kind);
        Fit asked = cell -> roundTrips(cell, target);
        return switch (base) {
            case "text", "citext", "an enum" -> known(kind != ValueKind.BYTES);
            case "json", "xml" -> known(text || ValueRange.isNumber(kind) || kind == ValueKind.BOOLEAN);
            case "bytea" -> known(kind == ValueKind.BYTES || Conversions.isTextAsBytes(source.type(), target));
            case "bool", "boolean" ->
                ValueRange.isInteger(kind)
                        ? cell -> cell.asLong() == 0 || cell.asLong() == 1
                        : known(kind == ValueKind.BOOLEAN);
            case "uuid" -> text ? cell -> UUID_TEXT.matcher(cell.asText()).matches() : known(kind == ValueKind.UUID);
            case "jsonb" ->
                source.type().sourceName().equals("jsonb")
                        ? Fit.Known.ALWAYS
                        : JsonText.isJson(source)
                                ? cell -> JsonText.numbers(cell.asText()).isPresent()
                                        && !ESCAPED_NUL.matcher(cell.asText()).find()
                                : asked;
            case "interval" ->
                kind == ValueKind.TIME
                                && source.type().precision() <= 6
                                && target.sourceName().equals("interval")
                        ? Fit.Known.ALWAYS
                        : text || kind == ValueKind.TIME ? asked : Fit.Known.NEVER;
            // Other categories are refused for non-text values: a number's digits could be read as bits, and still
            // print the same.
            default -> text || (kind != ValueKind.BYTES && category.matches("[NDS]")) ? asked : Fit.Known.NEVER;
        };
    }

    /** Whether the server prints the value as it was given. */
    private boolean roundTrips(Cell cell, ColumnType target) throws SQLException {
        String given = dialect.text(cell);
        StringBuilder printed = new StringBuilder();
        return Attempt.of(
                                connection,
                                dialect,
                                () -> printed.append(Sql.text(
                                        connection,
                                        "select format('%s', cast(?::text as " + target.sourceName() + "))",
                                        given)))
                        .isEmpty()
                && CommonForm.of(cell.kind(), printed.toString()).equals(CommonForm.of(cell.kind(), given));
    }

    private static Fit known(boolean exact) {
        return exact ? Fit.Known.ALWAYS : Fit.Known.NEVER;
    }

    private static String withoutLimits(ColumnType type) {
        return type.sourceName().replaceAll("\\([^)]*\\)", "");
    }
}
