package io.wakeline.cdc.postgres;

import io.wakeline.cdc.TableName;
import java.util.Map;

/**
 * The wanted tables as the catalog showed them at one moment, and where in the stream that moment lies.
 *
 * @param after every commit before this position is reflected
 * @param before no commit at or after this position is reflected
 */
record CatalogView(Map<TableName, CatalogTable> tables, long after, long before) {
    static final CatalogView NONE = new CatalogView(Map.of(), 0, 0);
}
