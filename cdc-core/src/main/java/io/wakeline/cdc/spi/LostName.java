package io.wakeline.cdc.spi;

import java.util.Optional;

/**
 * A column that was renamed or dropped. Text formats report it as a {@code backfill} entry with no values, so a reader
 * that uses backfills only for column defaults ignores it.
 *
 * @param column the old name
 * @param renamedTo the new name; empty if the column was dropped
 */
public record LostName(String column, Optional<String> renamedTo) {}
