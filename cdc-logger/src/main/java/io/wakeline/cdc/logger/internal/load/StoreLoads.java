package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.logger.internal.rows.KeptRow;
import io.wakeline.cdc.logger.internal.rows.KeptTable;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.spi.Deadline;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Loads tables with whole rows for single consumers. The row store has the same rows as every other consumer, so they
 * are read from there, a chunk at a time, without querying the source.
 */
public final class StoreLoads implements Loads {
    private final CapturedTables tables;
    private final WholeRows wholeRows;
    private final LoadWriter writer;
    private final LoadSettings settings;
    private final Pace pace;
    private final List<TableName> queue = new ArrayList<>();
    private Deadline nextLook = Deadline.now();

    public StoreLoads(CapturedTables tables, WholeRows wholeRows, LoadWriter writer, LoadSettings settings, Pace pace) {
        this.tables = tables;
        this.wholeRows = wholeRows;
        this.writer = writer;
        this.settings = settings;
        this.pace = pace;
    }

    @Override
    public void plan(Set<TableName> wantedFromSource) {
        queue.clear();
        tables.all().stream().filter(table -> due(table).isPresent()).forEach(table -> queue.add(table.name()));
    }

    @Override
    public boolean isOutstanding() {
        return !queue.isEmpty() && queued().anyMatch(table -> due(table).isPresent());
    }

    @Override
    public List<LoadStatus> status() {
        return queued().flatMap(table -> due(table).stream()
                        .map(load -> new LoadStatus(
                                table.name(),
                                "",
                                List.copyOf(load.audience().names()),
                                load.reason(),
                                load.rows(),
                                OptionalLong.empty(),
                                "")))
                .toList();
    }

    /** Writes one chunk if it is time for one, between transactions. */
    @Override
    public void advance() {
        if (queue.isEmpty() || !nextLook.passed()) {
            return;
        }
        LoggedTable table = tables.require(queue.get(0));
        TableLoad load = due(table).orElse(null);
        if (load == null) {
            queue.remove(0);
            return;
        } else if (!pace.tryTurn()) {
            nextLook = Deadline.after(LoadSettings.LOOK_INTERVAL);
            return;
        }
        Stopwatch watch = Stopwatch.createStarted();
        Row none = Row.empty(table.schema());
        if (load.cursor() instanceof LoadCursor.Stored cursor) {
            KeptTable.Page page =
                    wholeRows.kept(table.name()).orElseThrow().after(cursor.last(), settings.rowsPerChunk());
            long rows = page.rows().stream().mapToLong(KeptRow::copies).sum();
            for (KeptRow row : page.rows()) {
                for (long copy = 0; copy < row.copies(); copy++) {
                    writer.row(table.group(), load.audience(), none, row.row());
                }
            }
            pace.wrote(rows, TableNotice.Span.CHUNKS);
            wholeRows.moveFromStore(
                    table.name(), load.at(rows == 0 ? new LoadCursor.End() : new LoadCursor.Stored(page.last()), rows));
        } else {
            wholeRows.beginFromStore(table, load.at(new LoadCursor.Stored(""), 0));
            writer.truncate(table, load.returning());
        }
        tables.commit();
        // Give the stream as much time as this chunk took.
        nextLook = Deadline.after(watch.elapsed());
    }

    private Stream<LoggedTable> queued() {
        return queue.stream().map(tables::require);
    }

    /** A request waits until the store itself has the table. */
    private Optional<TableLoad> due(LoggedTable table) {
        Set<String> waiting = table.loads().waiting();
        if (!table.schema().wholeRows()
                || waiting.isEmpty()
                || table.loads().fromStore().isPresent()) {
            return table.loads().fromStore();
        }
        LoadCause cause =
                requireNonNull(table.loads().requests().get(waiting.iterator().next()));
        return wholeRows
                .kept(table.name())
                .filter(KeptTable::isLoaded)
                .map(kept ->
                        TableLoad.of(cause, cause.toString(), Bounds.ALL, Audience.only(waiting), returning(table)));
    }

    /** The consumers that have requested a load of a table that they received before. */
    static Audience returning(LoggedTable table) {
        return Audience.only(Sets.difference(
                table.loads().waiting(),
                Maps.filterValues(table.loads().requests(), LoadCause.JOINED::equals)
                        .keySet()));
    }
}
