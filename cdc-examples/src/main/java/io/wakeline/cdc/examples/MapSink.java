package io.wakeline.cdc.examples;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableBatch;
import io.wakeline.cdc.spi.TableCopy;
import io.wakeline.cdc.spi.TableSink;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps a copy of the tables in memory: for each table, each row under its key. */
public final class MapSink implements TableSink {
    private final Map<TableName, Map<Row, Row>> tables = new ConcurrentHashMap<>();
    private Checkpoint checkpoint = Checkpoint.START;

    public Map<Row, Row> rows(TableName table) {
        return tables.computeIfAbsent(table, name -> new ConcurrentHashMap<>());
    }

    @Override
    public Checkpoint open(SinkContext context) {
        return checkpoint;
    }

    @Override
    public void apply(TableBatch batch) {
        Map<Row, Row> rows = rows(batch.table().name());
        batch.deletedKeys().forEach(rows::remove);
        rows.putAll(batch.rows());
    }

    @Override
    public void clear(TableCopy table) {
        rows(table.name()).clear();
    }

    @Override
    public void commit(Checkpoint reached) {
        checkpoint = reached;
    }
}
