package io.wakeline.cdc.extract.internal.handle;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.extract.Handlers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Makes a call of each table's changes, once there are enough of them. */
public final class TableBatches implements Collector {
    private static final long MAX_BYTES = 4 << 20;

    private final Handlers.Handler<List<Change>> function;
    private final int size;
    private final Map<TableName, List<Change>> batches = new LinkedHashMap<>();
    private long bytes;

    public TableBatches(Handlers.Handler<List<Change>> function, int size) {
        this.function = function;
        this.size = size;
    }

    @Override
    public void add(Change change, Calls calls) {
        List<Change> batch = batches.computeIfAbsent(change.table(), table -> new ArrayList<>());
        batch.add(change);
        bytes += Call.sizeOf(change);
        if (batch.size() >= size) {
            submit(change.table(), calls);
        } else if (bytes >= MAX_BYTES) {
            flush(calls);
        }
    }

    @Override
    public void flush(Calls calls) {
        List.copyOf(batches.keySet()).forEach(table -> submit(table, calls));
    }

    private void submit(TableName table, Calls calls) {
        Call call = new Call(function, requireNonNull(batches.remove(table)), Call.Unit.CHANGE);
        bytes -= call.bytes();
        calls.submit(call, () -> List.of(table));
    }
}
