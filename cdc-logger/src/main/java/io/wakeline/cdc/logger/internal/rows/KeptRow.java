package io.wakeline.cdc.logger.internal.rows;

import io.wakeline.cdc.Row;

/**
 * A row as the store has it.
 *
 * @param copies how many such rows the table has; one, if it has a key
 * @param confirmed how many of them the latest comparison has found at the source
 */
public record KeptRow(Row row, long copies, long confirmed) {
    public long unconfirmed() {
        return copies - confirmed;
    }
}
