package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.spi.KeyOrder;
import java.util.Set;

/** Records which rows a load has delivered. The cursor is committed with each chunk. */
public sealed interface LoadCursor {
    /** No rows have been delivered. The next chunk starts the load. */
    record Start() implements LoadCursor {}

    /**
     * The rows up to and including the key {@code last} have been delivered.
     *
     * @param missing keys before the cursor whose rows still have to be read, because an update moved them there
     *     without sending all their columns
     */
    record Key(KeyOrder order, Row last, Set<Row> missing) implements LoadCursor {
        /** Omits the key's values, so the result is safe to log. */
        @Override
        public String toString() {
            return "a key of " + order.key();
        }
    }

    /**
     * Part of a table with no key has been delivered. Only the running logger knows which part, so the load starts over
     * after a restart.
     */
    record Spooled() implements LoadCursor {}

    /** The rows up to and including a key of the row store have been delivered. The key is in hexadecimal. */
    record Stored(String last) implements LoadCursor {
        /** Omits the key's values, so the result is safe to log. */
        @Override
        public String toString() {
            return "a key of the row store";
        }
    }

    /** All rows have been delivered. Only the notice that ends the load remains to be written. */
    record End() implements LoadCursor {}
}
