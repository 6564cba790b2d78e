package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reduces a sequence of changes to a keyless table to the net number of copies of each row added or removed. An update
 * counts as a delete and an insert, so the table must have only the source's columns.
 */
final class NetRows implements Netting {
    /** For each row, either deletes or inserts. */
    private final Map<Row, Deque<Change>> byRow = new LinkedHashMap<>();

    @Override
    public boolean add(Change change) {
        boolean removes = change.operation() != Operation.INSERT;
        boolean adds = change.operation() != Operation.DELETE;
        if ((removes && !change.before().isWhole()) || (adds && !change.after().isWhole())) {
            return false;
        } else if (removes && adds) {
            Row none = Row.empty(change.schema());
            count(new Change(change.position(), change.committedAt(), Operation.DELETE, change.before(), none, false));
            count(new Change(change.position(), change.committedAt(), Operation.INSERT, none, change.after(), false));
        } else {
            count(change);
        }
        return true;
    }

    @Override
    public void drainTo(List<Change> out) {
        if (!byRow.isEmpty()) {
            List<Change> inserts = new ArrayList<>();
            byRow.values()
                    .forEach(changes -> changes.forEach(
                            change -> (change.operation() == Operation.DELETE ? out : inserts).add(change)));
            byRow.clear();
            out.addAll(inserts);
        }
    }

    private void count(Change change) {
        Deque<Change> earlier = byRow.computeIfAbsent(change.row(), row -> new ArrayDeque<>(1));
        if (!earlier.isEmpty() && earlier.element().operation() != change.operation()) {
            earlier.removeLast();
        } else {
            earlier.add(change);
        }
    }
}
