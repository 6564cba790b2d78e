package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.TableName;
import java.util.List;
import java.util.function.Supplier;

/**
 * A user's function for some tables.
 *
 * @param exclusive whether it gets a table only if no earlier exclusive handler does
 * @param collector makes its collector for each opening of the sink
 */
public record TableHandler(List<RowUse> uses, boolean exclusive, Supplier<Collector> collector) {
    boolean takes(TableName table) {
        return uses.stream().anyMatch(use -> use.tables().matches(table));
    }
}
