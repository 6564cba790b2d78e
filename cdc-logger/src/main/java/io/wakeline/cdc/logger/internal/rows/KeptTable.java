package io.wakeline.cdc.logger.internal.rows;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.support.storage.Checksummed;
import io.wakeline.cdc.support.storage.RowKeys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One table's rows in the store. Only the log's entries change them, so a replay makes the same rows.
 *
 * <pre>
 * a row:    u32 CRC32C of the rest, varint comparison, varint confirmed, varint copies, varint layout, row
 * a table:  varint number, varint comparison, u8 whether its load has ended, list of schema
 * </pre>
 *
 * Comparisons are numbered, and a row's confirmed count is valid only for the comparison stored with the row.
 */
public final class KeptTable {
    private static final int PAGE_BYTES = 4 << 20;
    private static final int ROW_OVERHEAD = 128;

    /** Some rows in the store's order, and the {@link #place} of the last. */
    public record Page(List<KeptRow> rows, String last) {}

    private final RowStore store;
    private final int number;
    private final ByteWriter value = new ByteWriter();
    private RowLayouts layouts;
    private RowKeys keys;
    private References references;
    private long comparison;
    private boolean loaded;

    // A change is looked up to make it whole, and again to apply it.
    private byte @Nullable [] lastKey;
    private @Nullable KeptRow lastRow;

    private KeptTable(RowStore store, int number, long comparison, boolean loaded, RowLayouts layouts) {
        this.store = store;
        this.number = number;
        this.comparison = comparison;
        this.loaded = loaded;
        this.layouts = layouts;
        this.keys = new RowKeys(number, layouts.present());
        this.references = new References(store, number, layouts.present());
    }

    static KeptTable create(RowStore store, int number, TableSchema schema) {
        return new KeptTable(store, number, 0, false, new RowLayouts(List.of(schema)));
    }

    static KeptTable readFrom(RowStore store, ByteReader in) {
        return new KeptTable(store, in.readSize(), in.readVarint(), in.readBoolean(), RowLayouts.readFrom(in));
    }

    void writeTo(ByteWriter out) {
        out.writeVarint(number);
        out.writeVarint(comparison);
        out.writeBoolean(loaded);
        layouts.writeTo(out);
    }

    int number() {
        return number;
    }

    public TableSchema schema() {
        return layouts.present();
    }

    /** Whether the load that fills it has ended. */
    public boolean isLoaded() {
        return loaded;
    }

    public boolean hasKey() {
        return RowKeys.hasKey(schema());
    }

    /** Finds the stored row with this row's key or, if the table has no key, an identical row. */
    public @Nullable KeptRow find(Row row) {
        return find(keys.of(row));
    }

    public boolean haveSameKey(Row one, Row other) {
        return Arrays.equals(keys.of(one), keys.of(other));
    }

    /** Returns the row with only the cells that identify it. */
    public Row identifying(Row row) {
        if (!hasKey()) {
            return row;
        }
        RowBuilder cells = new RowBuilder(row.schema());
        for (Cell cell : row) {
            if (schema().key().contains(cell.column().name())) {
                cells.addCell(cell);
            } else {
                cells.addAbsent();
            }
        }
        return cells.build();
    }

    /** Where a row lies in the store's order, as text that sorts the same. */
    public String place(Row row) {
        return place(keys.of(row));
    }

    /**
     * Returns the rows after a place, at most {@code limit} and a few megabytes. The empty place is before the first
     * row.
     */
    public Page after(String place, int limit) {
        ByteWriter from = new ByteWriter();
        from.writeInt(number);
        from.write(HexFormat.of().parseHex(place));
        from.write(0);
        List<KeptRow> rows = new ArrayList<>();
        long[] bytes = {0};
        store.scan(from.toByteArray(), RowKeys.prefix(number + 1), (key, stored) -> {
            rows.add(decode(stored));
            bytes[0] += stored.length + ROW_OVERHEAD;
            return rows.size() < limit && bytes[0] < PAGE_BYTES;
        });
        return new Page(
                rows, rows.isEmpty() ? place : place(rows.get(rows.size() - 1).row()));
    }

    /** Visits each copy of each row that has the sought cells in a cascade's columns. The action may change rows. */
    public void forEachReferring(Cascade cascade, Row sought, Consumer<Row> action) {
        references.forEach(cascade, sought, key -> {
            KeptRow found = find(key);
            for (long copy = 0; found != null && copy < found.copies(); copy++) {
                action.accept(found.row());
            }
        });
    }

    /** Visits every page. The action may change the rows that it is given. */
    public void forEachPage(Consumer<Page> action) {
        for (Page page = after("", Integer.MAX_VALUE);
                !page.rows().isEmpty();
                page = after(page.last(), Integer.MAX_VALUE)) {
            action.accept(page);
        }
    }

    void alter(TableSchema schema) {
        layouts = layouts.then(schema);
        keys = new RowKeys(number, schema);
        lastKey = null;
        References next = new References(store, number, schema);
        if (!next.hasEntriesOf(references)) {
            next.clear();
            forEachPage(page -> page.rows().forEach(row -> next.replace(keys.of(row.row()), null, row.row())));
        }
        references = next;
    }

    /** Writes the rows again if that erases the values of dropped columns. */
    void eraseDroppedColumns(Runnable keepAlive) {
        if (layouts.hasDroppedColumns()) {
            forEachPage(page -> {
                page.rows().forEach(row -> save(keys.of(row.row()), row));
                keepAlive.run();
            });
            layouts = layouts.withPresentAlone();
        }
    }

    void beginComparison() {
        comparison++;
        lastKey = null;
    }

    void endLoad() {
        loaded = true;
    }

    void clear() {
        store.remove(RowKeys.prefix(number), RowKeys.prefix(number + 1));
        references.clear();
        lastKey = null;
    }

    /** A stale insert confirms one copy of its row, and a stale delete takes that back. */
    void apply(Change change) {
        if (change.stale()) {
            byte[] key = keys.of(change.row());
            KeptRow kept = find(key);
            long confirmed = change.operation() == Operation.INSERT ? 1 : -1;
            if (kept != null) {
                save(
                        key,
                        new KeptRow(
                                kept.row(),
                                kept.copies(),
                                Math.max(0, Math.min(kept.copies(), kept.confirmed() + confirmed))));
            }
            return;
        }
        switch (change.operation()) {
            case LOAD, INSERT -> add(change.after(), 0);
            case UPDATE -> update(change.before(), change.after());
            case DELETE -> remove(keys.of(change.before()));
            case TRUNCATE -> clear();
        }
    }

    /** While the store is being filled, an update is as the source sent it, and may lack cells. */
    private void update(Row before, Row after) {
        byte[] key = keys.of(before);
        KeptRow old = find(key);
        Row whole = old == null || loaded ? after : after.as(schema()).over(old.row());
        if (old != null && hasKey() && Arrays.equals(key, keys.of(whole))) {
            save(key, new KeptRow(whole, 1, old.confirmed()));
        } else {
            add(whole, remove(key));
        }
    }

    private void add(Row row, long confirmed) {
        byte[] key = keys.of(row);
        KeptRow same = hasKey() ? null : find(key);
        save(
                key,
                same == null
                        ? new KeptRow(row, 1, confirmed)
                        : new KeptRow(row, same.copies() + 1, same.confirmed() + confirmed));
    }

    /** Removes one copy, preferring an unconfirmed one. Returns how many confirmed copies it removed (0 or 1). */
    private long remove(byte[] key) {
        KeptRow kept = find(key);
        if (kept == null) {
            return 0;
        }
        long confirmed = kept.unconfirmed() == 0 ? 1 : 0;
        if (kept.copies() == 1) {
            references.replace(key, kept.row(), null);
            store.remove(key);
            lastRow = null;
        } else {
            save(key, new KeptRow(kept.row(), kept.copies() - 1, kept.confirmed() - confirmed));
        }
        return confirmed;
    }

    private @Nullable KeptRow find(byte[] key) {
        if (!Arrays.equals(key, lastKey)) {
            byte[] stored = store.get(key);
            lastRow = stored == null ? null : decode(stored);
            lastKey = key;
        }
        return lastRow;
    }

    private void save(byte[] key, KeptRow kept) {
        if (!references.isEmpty()) {
            KeptRow old = find(key);
            references.replace(key, old == null ? null : old.row(), kept.row());
        }
        value.clear();
        value.writeInt(0);
        value.writeVarint(comparison);
        value.writeVarint(kept.confirmed());
        value.writeVarint(kept.copies());
        layouts.write(kept.row(), value);
        value.setInt(0, Checksummed.crc(value.array(), Integer.BYTES, value.size() - Integer.BYTES));
        store.put(key, value.toByteArray());
        lastKey = key;
        lastRow = kept;
    }

    private KeptRow decode(byte[] stored) {
        ByteReader in = new ByteReader(stored);
        if (in.readInt() != Checksummed.crc(stored, Integer.BYTES, stored.length - Integer.BYTES)) {
            throw new WakelineException("The row store has a damaged row of " + schema().table()
                    + ". Delete the folder 'rows' in the log's directory, and the next start loads its tables afresh");
        }
        boolean present = in.readVarint() == comparison;
        long confirmed = in.readVarint();
        long copies = in.readVarint();
        return new KeptRow(layouts.read(in), copies, present ? confirmed : 0);
    }

    private static String place(byte[] key) {
        return HexFormat.of().formatHex(key, Integer.BYTES, key.length);
    }
}
