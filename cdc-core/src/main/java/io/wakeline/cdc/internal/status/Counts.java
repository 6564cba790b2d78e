package io.wakeline.cdc.internal.status;

import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** Counts changes by table and operation. One thread adds; any thread may read. */
@SuppressWarnings("EnumOrdinal") // They only index an array in memory.
public final class Counts {
    private final Map<TableName, AtomicLongArray> byTable = new ConcurrentHashMap<>();
    private @Nullable TableName lastTable;
    private AtomicLongArray last = new AtomicLongArray(0);

    public void add(TableName table, Operation operation) {
        if (!table.equals(lastTable)) {
            lastTable = table;
            last = byTable.computeIfAbsent(table, unused -> new AtomicLongArray(Operation.values().length));
        }
        last.lazySet(operation.ordinal(), last.getPlain(operation.ordinal()) + 1);
    }

    public long total(Operation operation) {
        return byTable.values().stream()
                .mapToLong(counts -> counts.get(operation.ordinal()))
                .sum();
    }

    Map<TableName, Map<Operation, Long>> copy() {
        Map<TableName, Map<Operation, Long>> copy = new TreeMap<>();
        byTable.forEach((table, counts) -> {
            for (Operation operation : Operation.values()) {
                if (counts.get(operation.ordinal()) > 0) {
                    copy.computeIfAbsent(table, unused -> new EnumMap<>(Operation.class))
                            .put(operation, counts.get(operation.ordinal()));
                }
            }
        });
        return copy;
    }
}
