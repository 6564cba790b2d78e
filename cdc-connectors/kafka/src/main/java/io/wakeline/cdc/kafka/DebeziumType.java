package io.wakeline.cdc.kafka;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.spi.ValueRefusedException;
import java.nio.BufferUnderflowException;
import java.time.DateTimeException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How Debezium sends a column.
 *
 * @param converter takes a cell that has a value, and may throw a {@link ValueRefusedException}
 */
record DebeziumType(ConnectSchema schema, Function<Cell, Object> converter) {
    static DebeziumType text(ConnectSchema schema) {
        return new DebeziumType(schema, Cell::asText);
    }

    /** For a type that arrives as the source's text. */
    static DebeziumType parsed(ConnectSchema schema, Function<String, Object> parser) {
        return new DebeziumType(schema, cell -> {
            try {
                return parser.apply(cell.asText());
            } catch (IllegalArgumentException
                    | IndexOutOfBoundsException
                    | BufferUnderflowException
                    | DateTimeException unreadable) {
                // Drop the cause, whose message would quote the value.
                throw new ValueRefusedException();
            }
        });
    }

    @Nullable
    Object valueOf(Cell cell) {
        return cell.isNull() ? null : converter.apply(cell);
    }
}
