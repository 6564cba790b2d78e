package io.wakeline.cdc.debezium.internal;

import io.debezium.spi.converter.CustomConverter;
import io.debezium.spi.converter.RelationalColumn;
import java.sql.Timestamp;
import java.time.Year;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.Objects;
import java.util.Properties;
import org.apache.kafka.connect.data.SchemaBuilder;

/**
 * Takes over the types whose values the MySQL and MariaDB connectors would change: they make a zero date the epoch, the year zero 1900, and any
 * number in a {@code BOOLEAN} true.
 */
public final class BinlogConverter implements CustomConverter<SchemaBuilder, RelationalColumn> {
    public BinlogConverter() {}

    @Override
    public void configure(Properties properties) {}

    @Override
    public void converterFor(RelationalColumn column, ConverterRegistration<SchemaBuilder> registration) {
        String type = column.typeName().toLowerCase(Locale.ROOT);
        if (type.matches("bool(ean)?")) {
            registration.register(
                    SchemaBuilder.string().optional(),
                    value -> value instanceof Boolean truth ? (truth ? "1" : "0") : Objects.toString(value, null));
        } else if (type.equals("year")) {
            registration.register(
                    SchemaBuilder.string().optional(),
                    value -> Year.of(1900).equals(value) ? "0" : Objects.toString(value, null));
        } else if (type.matches("date|datetime|timestamp")) {
            // The connector has made a zero date null by now, so only a NOT NULL column can still show it.
            String zero = column.isOptional() ? null : type.equals("date") ? "0000-00-00" : "0000-00-00 00:00:00";
            registration.register(SchemaBuilder.string().optional(), value -> value == null ? zero : text(value));
        }
    }

    /** The snapshot's session is in UTC, and so are the log's instants. */
    private static String text(Object value) {
        if (value instanceof Timestamp time) {
            return time.toLocalDateTime().toString();
        }
        return value instanceof ZonedDateTime time ? time.toInstant().toString() : value.toString();
    }
}
