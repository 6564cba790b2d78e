package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.MySqlType;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.spi.Dialect;
import java.util.List;
import java.util.Optional;

/** Translates a declaration of MySQL or MariaDB into the one that PostgreSQL would have for that column. */
public record MySqlToPostgres(Dialect dialect, TableName table, Column column) {

    /** A {@code TIME} can be negative, or longer than a day. */
    public static boolean isInterval(Column column) {
        return column.type().kind() == ValueKind.TIME
                && column.declaration().database().equals(Declaration.MYSQL);
    }

    Declaration declaration() {
        Optional<Declaration.Part> type = type();
        Optional<Declaration.Counter> counter = column.declaration().counter().map(unused -> counter());
        return new Declaration(
                Declaration.POSTGRESQL,
                type.map(Declaration.Part::name).orElse(""),
                "",
                type.stream().toList(),
                column.declaration().notNull(),
                counter.filter(found -> found.bond() == Declaration.Counter.Bond.OWNED)
                        .map(found -> "nextval")
                        .orElseGet(this::defaultValue),
                counter);
    }

    private Optional<Declaration.Part> type() {
        MySqlType declared = MySqlType.of(column.declaration().type());
        if (declared.isKnownEnum()) {
            String name = dialect.quote(new TableName(table.schema(), named("enum")));
            return Optional.of(new Declaration.Part(Declaration.Part.Kind.ENUM, 0, name, "", declared.labels()));
        } else if (declared.name().equals("json")) {
            // MySQL stores a document, and MariaDB its text.
            return builtIn(column.type().sourceName().equals("json") ? "jsonb" : "json");
        }
        return isInterval(column) ? builtIn("interval") : Optional.empty();
    }

    private static Optional<Declaration.Part> builtIn(String name) {
        return Optional.of(
                new Declaration.Part(Declaration.Part.Kind.INSTALLED, 0, "pg_catalog." + name, name, List.of()));
    }

    /**
     * A {@code BIGINT UNSIGNED} becomes a {@code numeric}, which cannot be an identity column, so it gets a sequence.
     */
    private Declaration.Counter counter() {
        return new Declaration.Counter(
                ValueRange.isInteger(column.type().kind())
                        ? Declaration.Counter.Bond.IDENTITY
                        : Declaration.Counter.Bond.OWNED,
                named("seq"),
                "start 1");
    }

    private String defaultValue() {
        String given = column.declaration().defaultValue();
        ValueKind kind = column.type().kind();
        if (given.startsWith("x'")) {
            return PostgresTypes.literal("\\x" + given.substring(2, given.length() - 1));
        } else if (given.startsWith("'")) {
            String text = given.substring(1, given.length() - 1).replace("''", "'");
            boolean dated = kind == ValueKind.DATE || kind == ValueKind.TIMESTAMP || kind == ValueKind.INSTANT;
            return text.indexOf(0) >= 0 || (dated && text.matches("0000.*|.*-00.*")) ? "" : PostgresTypes.literal(text);
        }
        return switch (given) {
            case "now()" -> "current_timestamp";
            case "utc_timestamp()" -> "(current_timestamp at time zone 'UTC')";
            case "curdate()" -> "current_date";
            case "uuid()" -> "gen_random_uuid()";
            default -> "";
        };
    }

    private String named(String suffix) {
        return PostgresDialect.shortened(table.name() + "_" + column.name() + "_" + suffix);
    }
}
