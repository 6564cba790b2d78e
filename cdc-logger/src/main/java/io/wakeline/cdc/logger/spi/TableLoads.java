package io.wakeline.cdc.logger.spi;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.wakeline.cdc.Bounds;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A table's past and requested loads.
 *
 * @param lastForAll the transaction in which the last load of the whole table for every consumer began; 0 if the table
 *     was never loaded
 * @param lastFor by consumer, the transaction in which a later load for that consumer alone began, or its request was
 *     cancelled
 * @param cancelledFor the consumers whose own load was cancelled, and that have had no load since
 * @param requests the cause of each pending request, by consumer. The name {@link #FOR_ALL} requests a load for every
 *     consumer. A request does not make the table stale
 * @param staleParts the stale partitions, each with the reason. Bounds that cover the whole table mean that it may have
 *     orphaned rows
 * @param fromStore the load that some consumers are receiving from the row store, regardless of the table's state
 */
public record TableLoads(
        long lastForAll,
        Map<String, Long> lastFor,
        Set<String> cancelledFor,
        Map<String, LoadCause> requests,
        Map<Bounds, String> staleParts,
        Optional<TableLoad> fromStore) {
    public static final TableLoads NONE = since(0);

    /** The consumer name that requests a load for every consumer. */
    public static final String FOR_ALL = "";

    public TableLoads {
        lastFor = ImmutableMap.copyOf(lastFor);
        cancelledFor = ImmutableSet.copyOf(cancelledFor);
        requests = ImmutableMap.copyOf(requests);
        staleParts = ImmutableMap.copyOf(staleParts);
    }

    /** Returns the value for a table whose last load began in this transaction, and that has no pending requests. */
    public static TableLoads since(long transaction) {
        return new TableLoads(transaction, Map.of(), Set.of(), Map.of(), Map.of(), Optional.empty());
    }

    /** Returns the transaction in which this consumer's last load of the whole table began. */
    public long lastReaching(String consumer) {
        return lastFor.getOrDefault(consumer, lastForAll);
    }

    /** Returns a copy in which this consumer has requested a load. */
    public TableLoads withRequest(String consumer, LoadCause cause) {
        return new TableLoads(
                lastForAll, lastFor, cancelledFor, plus(requests, Map.of(consumer, cause)), staleParts, fromStore);
    }

    /**
     * Returns a copy with all requests cancelled. The transaction counts as each waiting consumer's last load, so that
     * a consumer that has not yet seen the cancellation does not renew its request.
     */
    public TableLoads withRequestsCancelledIn(long transaction) {
        return new TableLoads(
                lastForAll,
                plus(lastFor, Maps.asMap(waiting(), name -> transaction)),
                Sets.union(
                        Sets.union(cancelledFor, waiting()),
                        fromStore.map(load -> load.audience().names()).orElse(Set.of())),
                Map.of(),
                staleParts,
                fromStore);
    }

    /** Returns the consumers that have requested a load of their own. */
    public Set<String> waiting() {
        return Sets.difference(requests.keySet(), Set.of(FOR_ALL, Audience.STORE_NAME));
    }

    /** Returns a copy in which this partition is stale. */
    public TableLoads withStalePart(Bounds bounds, String reason) {
        return new TableLoads(
                lastForAll, lastFor, cancelledFor, requests, plus(staleParts, Map.of(bounds, reason)), fromStore);
    }

    /** Returns a copy that records the start of this load, without the requests and stale partitions that it covers. */
    public TableLoads after(TableLoad load, long transaction) {
        if (load.isTotal()) {
            return since(transaction);
        } else if (load.audience().isEveryone()) {
            return new TableLoads(
                    lastForAll,
                    lastFor,
                    cancelledFor,
                    requests,
                    Maps.filterKeys(staleParts, part -> !part.equals(load.bounds())),
                    fromStore);
        }
        Set<String> served = load.audience().names();
        return new TableLoads(
                lastForAll,
                plus(lastFor, Maps.asMap(served, name -> transaction)),
                Sets.difference(cancelledFor, served),
                Maps.filterKeys(requests, name -> !served.contains(name)),
                staleParts,
                fromStore);
    }

    /**
     * Returns a copy for when the row store has begun to compare these rows with the source's. The requests of single
     * consumers remain, because a comparison does not give a consumer the rows that it lacks.
     */
    public TableLoads afterComparisonOf(Bounds bounds) {
        return new TableLoads(
                lastForAll,
                lastFor,
                cancelledFor,
                Maps.filterKeys(requests, name -> !bounds.isAll() || !name.equals(FOR_ALL)),
                Maps.filterKeys(staleParts, part -> !bounds.isAll() && !part.equals(bounds)),
                fromStore);
    }

    /** Returns a copy with this load from the row store in progress, or with none. */
    public TableLoads withFromStore(Optional<TableLoad> load) {
        return new TableLoads(lastForAll, lastFor, cancelledFor, requests, staleParts, load);
    }

    private static <K, V> Map<K, V> plus(Map<K, V> before, Map<K, V> more) {
        return ImmutableMap.<K, V>builder().putAll(before).putAll(more).buildKeepingLast();
    }
}
