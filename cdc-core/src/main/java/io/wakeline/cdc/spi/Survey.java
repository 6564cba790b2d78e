package io.wakeline.cdc.spi;

import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.List;
import java.util.Map;

/**
 * The result of {@link SourceSession#survey}: the source's tables, and any problems with capturing them.
 *
 * @param problems the problems that prevent capture of the whole source
 * @param tables the wanted tables that exist
 * @param refusals for each of those tables that cannot be captured safely, the reasons
 * @param omissions for each table that can be captured, anything that a user would expect but capture would miss. The
 *     first start refuses such a table; later, the omission is reported and capture continues
 * @param origins for each table whose rows were previously captured under another table (before a rename, or as a
 *     partition), that other table
 * @param fingerprint strings that uniquely identify this database. A target that reports any of them is the source
 *     database itself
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
