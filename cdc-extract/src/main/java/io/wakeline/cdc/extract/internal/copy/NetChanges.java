package io.wakeline.cdc.extract.internal.copy;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a run of changes to one table comes to, key by key. With the key as the only unique constraint, and no trigger or
 * foreign key in force, the order among keys cannot matter, and nobody can see the states between.
 */
final class NetChanges implements Netting {
    /** The delete of the row that was there, if any; then the insert or update that leaves the key as it ends. */
    private static final class Net {
        @Nullable
        Change delete;

        @Nullable
        Change write;
    }

    private final Map<Row, Net> byKey = new LinkedHashMap<>();

    @Override
    public boolean add(Change change) {
        Row key = change.key();
        if (change.operation() == Operation.UPDATE && !key.equals(change.oldKey())) {
            return false;
        }
        Net net = byKey.computeIfAbsent(key, unused -> new Net());
        Change earlier = net.write;
        boolean exists = earlier != null || net.delete == null;
        if (change.operation() != Operation.UPDATE && change.operation() != Operation.DELETE) {
            net.write = earlier == null ? change : earlier;
            return earlier == null;
        } else if (!exists) {
            return false;
        } else if (change.operation() == Operation.UPDATE) {
            net.write = earlier == null
                    ? change
                    : new Change(
                            earlier.position(),
                            earlier.committedAt(),
                            earlier.operation(),
                            earlier.before(),
                            change.after().over(earlier.after()),
                            false);
        } else {
            net.write = null;
            if (earlier == null || earlier.operation() == Operation.UPDATE) {
                net.delete = change;
            } else if (net.delete == null) {
                byKey.remove(key);
            }
        }
        return true;
    }

    /** Deletes, then updates, then inserts. */
    @Override
    public List<Change> drain() {
        List<Change> changes = new ArrayList<>();
        List<Change> updates = new ArrayList<>();
        List<Change> inserts = new ArrayList<>();
        for (Net net : byKey.values()) {
            if (net.delete != null) {
                changes.add(net.delete);
            }
            if (net.write != null) {
                (net.write.operation() == Operation.UPDATE ? updates : inserts).add(net.write);
            }
        }
        byKey.clear();
        changes.addAll(updates);
        changes.addAll(inserts);
        return changes;
    }
}
