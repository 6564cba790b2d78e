package io.wakeline.cdc.logger.internal.load;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.KeyOrder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Applies the changes between a chunk's snapshot and its marker to the chunk's rows, and computes the new cursor. */
final class ChunkPatch {
    /**
     * What the snapshot showed.
     *
     * @param byKey the rows found for the keys in {@code asked}
     * @param last whether the snapshot had no further rows
     */
    record Read(List<Row> rows, List<Row> byKey, List<Row> asked, boolean last) {}

    record Result(List<Row> rows, LoadCursor cursor) {}

    private final KeyOrder order;
    private final Bounds bounds;
    private final ChunkReader reader;
    private final Optional<Row> start;
    private final Set<Row> missing;
    private final ListMultimap<Row, Row> rows = LinkedListMultimap.create();

    /** The keys that are not known to lie in the chunk's range. */
    private final Set<Row> stray = new LinkedHashSet<>();

    ChunkPatch(KeyOrder order, Bounds bounds, LoadCursor from, ChunkReader reader) {
        this.order = order;
        this.bounds = bounds;
        this.reader = reader;
        this.start = from instanceof LoadCursor.Key key ? Optional.of(key.last()) : Optional.empty();
        this.missing = new HashSet<>(from instanceof LoadCursor.Key key ? key.missing() : Set.of());
    }

    /** Empty if the chunk has to be read again. */
    Optional<Result> apply(Read read, List<SourceChange> unseen) {
        Optional<Row> end = read.rows().isEmpty()
                ? start
                : order.keyOf(read.rows().get(read.rows().size() - 1));
        if (unseen.isEmpty() && missing.isEmpty()) {
            return Optional.of(new Result(
                    read.rows(),
                    read.last() ? new LoadCursor.End() : new LoadCursor.Key(order, end.orElseThrow(), Set.of())));
        }
        read.byKey().forEach(row -> stray.add(put(row)));
        read.rows().forEach(this::put);
        for (SourceChange change : unseen) {
            if (change.operation() == Operation.TRUNCATE
                    || change.images().anyMatch(row -> order.keyOf(row).isEmpty())) {
                return Optional.empty();
            }
            patch(change);
        }
        // A row that disappeared without a change was removed with its partition.
        read.asked().stream().filter(key -> !rows.containsKey(key)).forEach(missing::remove);
        stray.retainAll(rows.keySet());
        Optional<Set<Row>> behind = atOrBefore(start);
        Optional<Set<Row>> within = atOrBefore(end);
        if (behind.isEmpty() || within.isEmpty()) {
            return Optional.empty();
        }
        // The load cannot end while a row lacks cells, so then its cursor stays at the last key that was read.
        return (read.last() ? select(behind.get(), stray, Optional.empty()) : Optional.<Result>empty())
                .or(() -> end.flatMap(last -> select(behind.get(), within.get(), end)));
    }

    /** Applies one change. An update may omit a large value, of which the chunk has the only copy. */
    private void patch(SourceChange change) {
        Optional<Row> old = Optional.ofNullable(change.before()).flatMap(this::take);
        Row after = change.after();
        if (after != null && bounds.contains(after)) {
            stray.add(put(old.map(after::over).orElse(after)));
        }
    }

    /**
     * Removes the old row. Several rows can briefly share a deferrable key; old rows are then complete, which tells
     * them apart.
     */
    private Optional<Row> take(Row before) {
        List<Row> candidates = rows.get(order.keyOf(before).orElseThrow());
        return candidates.isEmpty()
                ? Optional.empty()
                : Optional.of(candidates.remove(Math.max(0, candidates.indexOf(before))));
    }

    private Row put(Row row) {
        Row key = order.keyOf(row).orElseThrow();
        if (!row.schema().deferrableKey()) {
            // A source that cannot tell exactly what its snapshot sees may send a change that the chunk already
            // includes.
            rows.removeAll(key);
        }
        rows.put(key, row);
        return key;
    }

    /**
     * Selects the rows to deliver up to the key {@code end}. Without an end, selects all rows, and returns empty if any
     * key is still missing.
     */
    private Optional<Result> select(Set<Row> behind, Set<Row> within, Optional<Row> end) {
        List<Row> selected = new ArrayList<>();
        Set<Row> left = new HashSet<>(missing);
        for (Map.Entry<Row, Row> row : rows.entries()) {
            Row key = row.getKey();
            if (!stray.contains(key)) {
                selected.add(row.getValue());
            } else if (behind.contains(key) ? missing.contains(key) : within.contains(key)) {
                if (row.getValue().isWhole()) {
                    selected.add(row.getValue());
                    left.remove(key);
                } else {
                    left.add(key);
                }
            }
        }
        return end.<LoadCursor>map(last -> new LoadCursor.Key(order, last, Set.copyOf(left)))
                .or(() -> left.isEmpty() ? Optional.of(new LoadCursor.End()) : Optional.empty())
                .map(cursor -> new Result(selected, cursor));
    }

    private Optional<Set<Row>> atOrBefore(Optional<Row> limit) {
        return limit.isEmpty() ? Optional.of(Set.of()) : atOrBefore(reader, order, stray, limit.get());
    }

    /** Returns the keys that sort at or before {@code limit}, or empty if the source can no longer compare them. */
    static Optional<Set<Row>> atOrBefore(ChunkReader reader, KeyOrder order, Set<Row> keys, Row limit) {
        List<Row> listed = List.copyOf(keys);
        return listed.isEmpty()
                ? Optional.of(Set.of())
                : reader.atOrBefore(order, listed, limit)
                        .map(which -> which.stream().mapToObj(listed::get).collect(Collectors.toSet()));
    }
}
