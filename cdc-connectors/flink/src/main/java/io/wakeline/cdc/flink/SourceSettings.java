package io.wakeline.cdc.flink;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableState;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.connector.source.Boundedness;

/**
 * What a source reads, and how.
 *
 * @param named whether the user chose the consumer's name
 */
record SourceSettings(
        LogLocation log,
        List<String> patterns,
        String consumer,
        boolean named,
        Boundedness boundedness,
        Duration idleTimeout)
        implements Serializable {
    boolean isBounded() {
        return boundedness == Boundedness.BOUNDED;
    }

    /** Returns the matching tables, except those that were dropped or are no longer captured. */
    List<LoggedTable> tablesOf(LogState state) {
        List<TablePattern> parsed = patterns.stream().map(TablePattern::parse).toList();
        return state.tables().stream()
                .filter(table -> isPresent(table) && parsed.stream().anyMatch(pattern -> pattern.matches(table.name())))
                .toList();
    }

    static boolean isPresent(LoggedTable table) {
        return !(table.state() instanceof TableState.Dropped || table.state() instanceof TableState.Suspended);
    }

    /** Throws unless each pattern matches a table, and each matching table can produce a correct changelog. */
    void check(LogState state) {
        List<LoggedTable> tables = tablesOf(state);
        List<String> problems = new ArrayList<>();
        patterns.stream()
                .filter(pattern ->
                        tables.stream().map(LoggedTable::name).noneMatch(TablePattern.parse(pattern)::matches))
                .forEach(pattern -> problems.add("No table of the log at " + log + " matches " + pattern
                        + ". A table appears in the log once its load has begun"));
        tables.forEach(table -> refusal(table).ifPresent(problems::add));
        ConfigurationException.throwIfAny(problems);
    }

    static Optional<String> refusal(LoggedTable table) {
        if (table.schema().wholeRows() || table.schema().eventsOnly()) {
            return Optional.empty();
        }
        if (table.state() instanceof TableState.Doubted doubted && doubted.cause() == LoadCause.CANCELLED) {
            return Optional.of("The load of " + table.name() + " was cancelled. Reload the table, then start the job");
        }
        boolean filling = table.load().filter(load -> load.isForStore()).isPresent()
                || table.loads().requests().containsKey(Audience.STORE_NAME);
        return Optional.of(
                filling
                        ? "Table " + table.name()
                                + " has whole rows once the logger has loaded them. Start the job after that load"
                        : "Table " + table.name()
                                + " cannot give Flink a correct changelog, since a truncate or a reload would not retract its rows. Register it with whole rows: {table: "
                                + table.name() + ", wholeRows: true} in the logger's file, or "
                                + Remedies.wholeRows(table.name()));
    }
}
