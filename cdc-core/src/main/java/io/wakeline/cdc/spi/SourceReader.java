package io.wakeline.cdc.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Reads a source's tables for one comparison, and may keep a connection between them. Used by one thread at a time, but
 * any thread may close it.
 */
public interface SourceReader extends AutoCloseable {
    /** Reads a table's current rows, like {@link ChangeSource#scan}. */
    void scan(TableSchema table, Consumer<Row> rows);

    /** Returns the table's rows with a hash over these columns, in this order, if the server can compute one. */
    default Optional<HashedRows<Row>> hashed(TableSchema table, List<Column> columns) {
        return Optional.empty();
    }

    @Override
    default void close() {}
}
