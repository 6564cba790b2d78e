package io.wakeline.cdc.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.PostgresText;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The default that Debezium puts into the schema of a PostgreSQL column. If a key includes its schema, the default
 * affects the key's partition. A constant is used as it is, and a function such as {@code nextval} becomes the type's
 * zero value.
 */
final class DebeziumDefaults {
    private static final Pattern COMPUTED =
            Pattern.compile("(?is)\\(?[\\w.]+\\(.*\\).*|current_(date|time|timestamp)|localtime(stamp)?");
    private static final Pattern QUOTED = Pattern.compile("'(.*?)'");
    private static final Pattern LITERAL = Pattern.compile("'((?:[^']++|'')*+)'(?:::[^']*)?");

    /** The pattern of the constants that a type accepts, and its zero value. */
    private record Form(String constants, String zero) {}

    private DebeziumDefaults() {}

    /**
     * Returns a key column's default. Like Debezium, it takes the text between the first two quotes, even if that is
     * only part of a constant. This is harmless: a key is never NULL, so no consumer uses its default.
     */
    static @Nullable Object ofKey(Column column, DebeziumType type) {
        String expression = column.declaration().defaultValue();
        Matcher quoted = QUOTED.matcher(expression);
        return of(column, type, Optional.of(quoted.find() ? quoted.group(1) : expression));
    }

    /** Returns the default of a column in a message's value. Unlike for a key, only a complete constant is used. */
    static @Nullable Object ofValue(Column column, DebeziumType type) {
        String expression = column.declaration().defaultValue();
        Matcher literal = LITERAL.matcher(expression);
        return of(
                column,
                type,
                literal.matches()
                        ? Optional.of(literal.group(1).replace("''", "'"))
                        : Optional.of(expression).filter(text -> text.matches("[-\\d.]+|true|false")));
    }

    private static @Nullable Object of(Column column, DebeziumType type, Optional<String> constant) {
        String expression = column.declaration().defaultValue();
        if (expression.isEmpty()
                || !column.declaration().database().equals(Declaration.POSTGRESQL)
                || expression.startsWith("NULL::")
                || type.schema().type() == ConnectType.STRUCT
                || !column.declaration().parts(Declaration.Part.Kind.DOMAIN).isEmpty()) {
            return null;
        }
        return formOf(column, type)
                .flatMap(form -> (COMPUTED.matcher(expression).matches() ? Optional.of(form.zero()) : constant)
                        .filter(text -> text.matches(form.constants())))
                .map(text -> {
                    RowBuilder row = new RowBuilder(TableSchema.builder("column.default")
                            .columns(List.of(column))
                            .build());
                    byte[] bytes = text.getBytes(UTF_8);
                    PostgresText.parserOf(column.type().kind()).add(bytes, 0, bytes.length, row);
                    return row.build().cell(0);
                })
                .flatMap(cell -> convert(cell, type))
                .orElse(null);
    }

    /** Returns empty if the constant does not fit, as when it has more digits than its column. */
    private static Optional<Object> convert(Cell cell, DebeziumType type) {
        try {
            return Optional.of(type.converter().apply(cell));
        } catch (ValueRefusedException | ArithmeticException unfit) {
            return Optional.empty();
        }
    }

    private static Optional<Form> formOf(Column column, DebeziumType type) {
        String date = "\\d{4}-\\d\\d-\\d\\d";
        String time = "\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?";
        return Optional.ofNullable(
                switch (column.type().kind()) {
                    case BOOLEAN -> new Form("true|false", "false");
                    case INT16 -> new Form("-?\\d{1,4}|-?[12]\\d{4}", "0");
                    case INT32 -> new Form("-?\\d{1,9}", "0");
                    case INT64 -> new Form("-?\\d{1,18}", "0");
                    case FLOAT32, FLOAT64, DECIMAL ->
                        column.type().sourceName().equals("money") ? null : new Form("-?\\d+(\\.\\d+)?", "0.0");
                    case TEXT -> new Form("(?s).*", "");
                    case UUID -> new Form("[-\\p{XDigit}]{36}", "00000000-0000-0000-0000-000000000000");
                    case DATE -> new Form(date, "1970-01-01");
                    case TIME -> new Form(time, "00:00:00");
                    case TIMESTAMP, INSTANT -> new Form(date + " " + time + "(\\+00)?", "1970-01-01 00:00:00");
                    case BYTES -> null;
                    case OTHER ->
                        switch (type.schema().name().replaceFirst(".*\\.", "")) {
                            case "Json" ->
                                column.type().sourceName().startsWith("json") ? new Form("(?s).*", "{}") : null;
                            case "Xml" -> new Form("(?s).*", "");
                            case "Enum" -> new Form("(?s).+", "");
                            case "MicroDuration" -> new Form(".+", "00:00:00");
                            case "Bits" -> new Form("[01]+", "0");
                            default ->
                                column.type().sourceName().startsWith("bit")
                                                && column.type().element().isEmpty()
                                        ? new Form("[01]", "0")
                                        : null;
                        };
                });
    }
}
