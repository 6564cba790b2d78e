package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Map;

/**
 * What a source found.
 *
 * @param problems what keeps the source as a whole from being captured
 * @param tables the wanted tables that exist
 * @param refusals for those of them that cannot be captured safely, why not
 * @param omissions for those that can be captured, what a user would expect of them and not get. A first start refuses
 *     such a table; later it is reported, and its capture goes on
 * @param origins for a table whose rows were captured as another's before, by a rename or as a partition, that other
 * @param fingerprint texts that only this database gives of itself. A target that gives any of them is the source
 */
public record Survey(
        List<Problem> problems,
        List<TableSchema> tables,
        Map<TableName, List<Problem>> refusals,
        Map<TableName, List<Problem>> omissions,
        Map<TableName, TableName> origins,
        List<String> fingerprint) {
    /** A survey that found nothing wrong. */
    public static Survey of(List<TableSchema> tables) {
        return new Survey(List.of(), tables, Map.of(), Map.of(), Map.of(), List.of());
    }
}
