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
 * Reduces a sequence of changes to one table, key by key. The intermediate states are never visible. Moving a delete
 * earlier or an insert later only leaves fewer rows in those states, so neither can violate a unique index.
 */
final class NetChanges implements Netting {
    /** How to handle the updates of a row that exists both before and after the changes. */
    enum Updates {
        MERGED,
        IN_ORDER
    }

    /**
     * The net effect on one key: the delete of the original row, if any, then the insert or update that produces the
     * final row.
     */
    private static final class Net {
        @Nullable
        Change delete;

        @Nullable
        Change write;
    }

    private record Update(Net net, Change change) {}

    private final Updates mode;
    private final Map<Row, Net> byKey = new LinkedHashMap<>();

    /** Each update of a row that was there before. Empty if updates are merged. */
    private final List<Update> inOrder = new ArrayList<>();

    NetChanges(Updates mode) {
        this.mode = mode;
    }

    @Override
    public boolean add(Change change) {
        Row key = change.key();
        if (change.operation() == Operation.UPDATE && !key.equals(change.oldKey())) {
            return false;
        }
        Net net = byKey.computeIfAbsent(key, unused -> new Net());
        Change earlier = net.write;
        if (change.operation() == Operation.INSERT) {
            net.write = earlier == null ? change : earlier;
            return earlier == null;
        } else if (earlier == null && net.delete != null) {
            return false;
        }
        boolean wasThere = earlier == null || earlier.operation() == Operation.UPDATE;
        if (change.operation() == Operation.DELETE) {
            net.write = null;
            net.delete = wasThere ? change : net.delete;
            if (net.delete == null) {
                byKey.remove(key);
            }
        } else if (wasThere && mode == Updates.IN_ORDER) {
            net.write = change;
            inOrder.add(new Update(net, change));
        } else {
            net.write = earlier == null ? change : merged(earlier, change);
        }
        return true;
    }

    @Override
    public void drainTo(List<Change> out) {
        if (byKey.isEmpty()) {
            return;
        }
        List<Change> updates = new ArrayList<>();
        List<Change> inserts = new ArrayList<>();
        for (Net net : byKey.values()) {
            if (net.delete != null) {
                out.add(net.delete);
            }
            if (net.write != null) {
                (net.write.operation() == Operation.UPDATE ? updates : inserts).add(net.write);
            }
        }
        out.addAll(
                mode == Updates.MERGED
                        ? updates
                        : inOrder.stream()
                                .filter(update -> update.net().delete == null)
                                .map(Update::change)
                                .toList());
        out.addAll(inserts);
        byKey.clear();
        inOrder.clear();
    }

    private static Change merged(Change earlier, Change update) {
        return new Change(
                earlier.position(),
                earlier.committedAt(),
                earlier.operation(),
                earlier.before(),
                update.after().over(earlier.after()),
                false);
    }
}
