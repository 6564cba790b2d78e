package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Map;

/**
 * What a source found.
 *
 * @param problems what keeps the source as a whole from being captured, each with what mends it
 * @param tables the wanted tables that exist
 * @param refusals for those of them that cannot be captured safely, why not, and what mends it
 * @param origins for a table whose rows were captured as another's before, by a rename or as a partition, that other
 */
public record Survey(
        List<String> problems,
        List<TableSchema> tables,
        Map<TableName, String> refusals,
        Map<TableName, TableName> origins) {
    /** A survey that found nothing wrong. */
    public static Survey of(List<TableSchema> tables) {
        return new Survey(List.of(), tables, Map.of(), Map.of());
    }
}
