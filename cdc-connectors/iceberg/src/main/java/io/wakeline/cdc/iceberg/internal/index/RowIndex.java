package io.wakeline.cdc.iceberg.internal.index;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BiMap;
import com.google.common.collect.HashBiMap;
import java.io.IOException;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Says where the rows of some files of one table are. Data files never change, so an entry is only ever out of date because its row was
 * deleted or its file is gone. The caller checks the former, and reports the latter with {@link #forget}.
 *
 * @param <F> a data file
 */
public final class RowIndex<F> {
    /** A row's file, and its position there. */
    public record Address<F>(F file, int position) {}

    private final KeyTable table;
    private final boolean unique;

    /** These keep the keys of this index apart from those of others in the same table. */
    private final long highSalt = ThreadLocalRandom.current().nextLong();

    private final long lowSalt = ThreadLocalRandom.current().nextLong();

    private final BiMap<F, Integer> owners = HashBiMap.create();

    /** If keys are not unique, the entry for a key counts its rows, and the entry for the key plus n has the nth of them. */
    private final int counts;

    public RowIndex(KeyTable table, boolean unique) {
        this.table = table;
        this.unique = unique;
        this.counts = table.newOwner();
    }

    public boolean covers(F file) {
        return owners.containsKey(file);
    }

    public int coveredFiles() {
        return owners.size();
    }

    /** Says that all live rows of this file are about to be added. */
    public void cover(F file) {
        owners.put(file, table.newOwner());
    }

    /** Adds a row of a covered file. If keys are unique, it replaces any earlier entry. */
    public void add(RowKey key, F file, int position) throws IOException {
        long high = key.high() ^ highSalt;
        long low = key.low() ^ lowSalt;
        int number = unique ? 0 : (int) table.get(high, low) + 1;
        if (!unique) {
            table.put(high, low, KeyTable.valueOf(counts, number));
        }
        table.put(high, low + number, KeyTable.valueOf(requireNonNull(owners.get(file)), position));
    }

    /** Removes one entry for this key and returns it, or returns null if there is none left. */
    public @Nullable Address<F> take(RowKey key) throws IOException {
        long high = key.high() ^ highSalt;
        long low = key.low() ^ lowSalt;
        if (unique) {
            return addressOf(table.remove(high, low));
        }
        Address<F> found = null;
        int left = (int) table.remove(high, low);
        while (found == null && left > 0) {
            found = addressOf(table.remove(high, low + left--));
        }
        if (left > 0) {
            table.put(high, low, KeyTable.valueOf(counts, left));
        }
        return found;
    }

    public void forget(F file) {
        Integer owner = owners.remove(file);
        if (owner != null) {
            table.release(owner);
        }
    }

    /** Gives up all entries. The index cannot be used afterwards. */
    public void discard() {
        owners.values().forEach(table::release);
        table.release(counts);
    }

    private @Nullable Address<F> addressOf(long value) {
        F file = owners.inverse().get(KeyTable.ownerOf(value));
        return file == null ? null : new Address<>(file, (int) value);
    }
}
