package io.wakeline.cdc.logger.internal.rows;

import com.google.common.base.CharMatcher;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.support.storage.RowKeys;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An index of a table's rows by the values of their cascading foreign keys.
 *
 * <pre>
 * u32 the table's number with its bits flipped, 16 bytes of the SHA-256 of the columns' ids and values, the row's key; and no value
 * </pre>
 */
final class References {
    private static final int DIGEST_BYTES = 16;
    private static final int KEYS_AT_ONCE = 1000;

    private final RowStore store;
    private final int table;
    private final List<Cascade> cascades;

    References(RowStore store, int table, TableSchema schema) {
        this.store = store;
        this.table = table;
        this.cascades = schema.cascades().stream()
                .filter(cascade -> cascade.columnsIn(schema).isPresent())
                .toList();
    }

    boolean isEmpty() {
        return cascades.isEmpty();
    }

    boolean hasEntriesOf(References other) {
        return outline().equals(other.outline());
    }

    /** Either row may be missing. */
    void replace(byte[] key, @Nullable Row old, @Nullable Row now) {
        for (Cascade cascade : cascades) {
            byte[] from = prefix(cascade, old);
            byte[] to = prefix(cascade, now);
            if (from.length > 0 && !Arrays.equals(from, to)) {
                store.remove(Bytes.concat(from, key));
            }
            if (to.length > 0 && !Arrays.equals(from, to)) {
                store.put(Bytes.concat(to, key), new byte[0]);
            }
        }
    }

    /** Gives the key of each row that has the sought cells. The action may change rows. */
    void forEach(Cascade cascade, Row sought, Consumer<byte[]> action) {
        byte[] prefix = prefix(cascade, sought);
        byte[] end = Bytes.concat(prefix, RowKeys.prefix(table + 1));
        for (byte[] from = prefix; ; ) {
            List<byte[]> found = new ArrayList<>();
            store.scan(from, end, (entry, none) -> found.add(entry) && found.size() < KEYS_AT_ONCE);
            for (byte[] entry : found) {
                // An earlier action may have cascaded to this row.
                if (store.get(entry) != null) {
                    action.accept(Arrays.copyOfRange(entry, prefix.length, entry.length));
                }
            }
            if (found.size() < KEYS_AT_ONCE) {
                return;
            }
            from = Bytes.concat(found.get(KEYS_AT_ONCE - 1), new byte[1]);
        }
    }

    void clear() {
        store.remove(RowKeys.prefix(-table - 1), RowKeys.prefix(-table));
    }

    private List<List<Object>> outline() {
        return cascades.stream()
                .map(cascade -> List.<Object>of(cascade.columns(), cascade.matches()))
                .toList();
    }

    /** Empty if the row refers to nothing. */
    private byte[] prefix(Cascade cascade, @Nullable Row row) {
        if (row == null) {
            return new byte[0];
        }
        Hasher digest = Hashing.sha256().newHasher();
        for (Column column : cascade.columnsIn(row.schema()).orElseThrow()) {
            Cell cell = row.cell(column.name());
            if (!cell.hasValue()) {
                return new byte[0];
            }
            Cascade.Match match = cascade.matches().get(cascade.columns().indexOf(column.id()));
            String trimmed =
                    match.ignoresTrailingSpaces() ? CharMatcher.is(' ').trimTrailingFrom(cell.asText()) : cell.asText();
            String text = match.ignoresCase() ? trimmed.toLowerCase(Locale.ROOT) : trimmed;
            digest.putInt(column.id()).putInt(text.length()).putUnencodedChars(text);
        }
        return Bytes.concat(
                RowKeys.prefix(-table - 1), Arrays.copyOf(digest.hash().asBytes(), DIGEST_BYTES));
    }
}
