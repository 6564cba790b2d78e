package io.wakeline.cdc.extract.internal.handle;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.extract.Handlers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes one call for each distinct key of a transaction, at its end. The calls for one key keep their order.
 *
 * @param <K> the type of the keys
 */
public final class DistinctKeys<K> implements Collector {
    /** The user's function. It gets no key for a change that is about all of them. */
    public interface KeyHandler<K> {
        void handle(@Nullable K key, Change first) throws Exception;
    }

    private record Waiting(Call call, List<Object> laneKeys) {}

    private final Function<Change, List<K>> keysOf;
    private final KeyHandler<K> function;

    /** In the order of their first changes, so all changes before that of a call which fails have been dealt with. */
    private final List<Waiting> waiting = new ArrayList<>();

    private final Set<K> seen = new HashSet<>();

    public DistinctKeys(Function<Change, List<K>> keysOf, KeyHandler<K> function) {
        this.keysOf = keysOf;
        this.function = function;
    }

    @Override
    public void add(Change change, Calls calls) {
        if (change.operation() == Operation.TRUNCATE || change.deletesTaggedRows()) {
            seen.clear();
            enqueue(change, any -> function.handle(null, change), List.of());
            return;
        }
        try {
            for (K key : keysOf.apply(change)) {
                if (seen.add(key)) {
                    enqueue(change, any -> function.handle(key, change), List.of(key));
                }
            }
        } catch (RuntimeException failure) {
            // The mapping runs again inside a call, where its failure is retried, skipped or dead-lettered as a
            // handler's is.
            enqueue(change, any -> handleAllKeysOf(change), List.of());
        }
    }

    @Override
    public void endTransaction(Calls calls) {
        flush(calls);
    }

    @Override
    public void flush(Calls calls) {
        waiting.forEach(next -> calls.submit(next.call(), next::laneKeys));
        waiting.clear();
        seen.clear();
    }

    @Override
    public boolean keepsTransactionsWhole() {
        return true;
    }

    private void handleAllKeysOf(Change change) throws Exception {
        for (K key : new LinkedHashSet<>(keysOf.apply(change))) {
            function.handle(key, change);
        }
    }

    private void enqueue(Change change, Handlers.Handler<List<Change>> call, List<Object> laneKeys) {
        waiting.add(new Waiting(new Call(call, List.of(change), Call.Unit.CHANGE), laneKeys));
    }
}
