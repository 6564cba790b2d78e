package io.wakeline.cdc.logger.spi;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Mask;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.SinkContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The tables and problems that a logger would find at its source if it started now.
 *
 * @param log the id of the directory's log, or an arbitrary id if there is no log yet
 * @param problems every problem that would make a first start fail
 * @param tables every registered table, except those that will never be logged
 * @param source lets a sink check whether its target is the source database
 */
public record Preview(LogId log, List<Problem> problems, List<Table> tables, SinkContext.Source source) {
    /**
     * One registered table.
     *
     * @param schema the schema as it would be logged; it has no columns if the source lacks the table
     * @param loaded whether the log has, or will have, a load of the table
     * @param lack why the table would not be captured completely; empty if it would be
     * @param masks the masks, keyed by each masked column as the source defines it
     */
    public record Table(TableSchema schema, boolean loaded, Optional<String> lack, Map<Column, Mask> masks) {}

    /** Returns the tables that would be captured once the problems are fixed. */
    public List<Table> present() {
        return tables.stream()
                .filter(table -> !table.schema().columns().isEmpty())
                .toList();
    }
}
