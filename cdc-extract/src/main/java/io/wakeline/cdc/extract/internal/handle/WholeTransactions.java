package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.extract.Handlers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Makes a call of one or several whole transactions. The calls run one after another. */
public final class WholeTransactions implements Collector {
    private static final long MAX_BYTES = 4 << 20;

    /** The changes of one transaction, or some of them. */
    public record Part(List<Change> changes, boolean partial) {}

    private final Handlers.Handler<List<Part>> function;
    private final int size;
    private List<Change> waiting = new ArrayList<>();
    private long bytes;

    /** How many changes each transaction in {@link #waiting} has, if it has ended and none of them has been handed over. */
    private Map<Long, Integer> wholeSizes = new HashMap<>();

    /** Where the open transaction starts in {@link #waiting}, or -1 if a part of it is missing or has been handed over. */
    private int start;

    /** A call ends with the first transaction that brings it to this many changes. */
    public WholeTransactions(Handlers.Handler<List<Part>> function, int size) {
        this.function = function;
        this.size = size;
    }

    @Override
    public void add(Change change, Calls calls) {
        waiting.add(change);
        bytes += Call.sizeOf(change);
    }

    @Override
    public void endTransaction(Calls calls) {
        if (start >= 0 && start < waiting.size()) {
            wholeSizes.put(waiting.get(start).transaction(), waiting.size() - start);
        }
        start = waiting.size();
        if (waiting.size() >= size || bytes >= MAX_BYTES) {
            flush(calls);
        }
    }

    @Override
    public void markTransactionPartial() {
        start = -1;
    }

    @Override
    public void flush(Calls calls) {
        if (!waiting.isEmpty()) {
            Map<Long, Integer> sizes = wholeSizes;
            Call call = new Call(changes -> function.handle(partsOf(changes, sizes)), waiting, Call.Unit.TRANSACTION);
            start = start == waiting.size() ? 0 : -1;
            waiting = new ArrayList<>();
            wholeSizes = new HashMap<>();
            bytes = 0;
            calls.submit(call, () -> List.of(this));
        }
    }

    @Override
    public boolean keepsTransactionsWhole() {
        return true;
    }

    /** Another handler's failure may have cut the changes short. */
    private static List<Part> partsOf(List<Change> changes, Map<Long, Integer> wholeSizes) {
        return changes.stream()
                .collect(Collectors.groupingBy(Change::transaction, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(entry -> new Part(
                        entry.getValue(), entry.getValue().size() != wholeSizes.getOrDefault(entry.getKey(), 0)))
                .toList();
    }
}
