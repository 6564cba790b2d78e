package io.wakeline.cdc.flink;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadRequest;
import io.wakeline.cdc.logger.spi.LogReader;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides where a job starts reading tables that are new to it. Each table starts at its last load, if the log still
 * has that load with whole rows. Otherwise the logger is asked for a load for this job only.
 */
record StartPlanner(SourceSettings settings, ChangeLog log, String recipient) {
    private static final Logger LOG = LoggerFactory.getLogger(StartPlanner.class);
    /** All splits start at the same position, so that any reader can read any of them together. */
    List<TableSplit> splits(LogState state, List<LoggedTable> tables) {
        ConfigurationException.throwIfAny(tables.stream()
                .flatMap(table -> SourceSettings.refusal(table).stream())
                .toList());
        Set<TableName> names = tables.stream().map(LoggedTable::name).collect(Collectors.toSet());
        long oldest = LogReader.oldest(state, schema -> names.contains(schema.table()))
                .transaction();
        Map<TableName, Long> starts = new HashMap<>();
        Map<TableName, Long> requests = new HashMap<>();
        for (LoggedTable table : tables) {
            boolean hasLoad = table.loads().lastForAll() > oldest
                    && !table.loads().lastFor().containsKey(Audience.STORE_NAME);
            starts.put(
                    table.name(),
                    table.schema().eventsOnly()
                            ? oldest
                            : hasLoad ? table.loads().lastForAll() - 1 : state.lastTransaction());
            if (!hasLoad && !table.schema().eventsOnly()) {
                requests.put(table.name(), state.lastTransaction());
            }
        }
        if (!requests.isEmpty()) {
            LOG.warn(
                    "The log has no load of {} with whole rows. The job waits for one from the logger, which has to be running",
                    requests.keySet());
            log.requestLoad(new LoadRequest(recipient, LoadCause.JOINED, requests));
        }
        Position start = state.endOf(starts.values().stream().reduce(state.lastTransaction(), Math::min));
        return tables.stream()
                .map(table -> new TableSplit(
                        table.name(),
                        recipient,
                        start,
                        table.schema().eventsOnly() ? TableSplit.Phase.LIVE : TableSplit.Phase.AWAITING_LOAD,
                        starts.getOrDefault(table.name(), oldest),
                        settings.isBounded() ? state.lastTransaction() : Long.MAX_VALUE))
                .toList();
    }
}
