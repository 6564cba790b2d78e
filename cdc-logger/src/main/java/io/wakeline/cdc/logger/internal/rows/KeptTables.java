package io.wakeline.cdc.logger.internal.rows;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.RowStore;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.support.storage.Checksummed;
import io.wakeline.cdc.support.storage.FormatVersion;
import io.wakeline.cdc.support.storage.RowKeys;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The tables in a row store, and how each log entry changes them.
 *
 * <pre>
 * u32 0                 checksummed: u8 version, text position of the log that it stands at
 * u32 0, table's name   checksummed: a {@link KeptTable}
 * u32 from 1 on, ...    the rows, under their {@link RowKeys}
 * u32 below 0, ...       their {@link References}
 * </pre>
 */
final class KeptTables {
    private static final FormatVersion VERSION = new FormatVersion(1);
    private static final byte[] POSITION = RowKeys.prefix(0);

    private final RowStore store;
    private final Map<TableName, KeptTable> tables = new HashMap<>();
    private Optional<Position> position = Optional.empty();

    /** Reads the tables as of the store's last commit. */
    KeptTables(RowStore store) {
        this.store = store;
        store.scan(POSITION, RowKeys.prefix(1), (key, value) -> {
            ByteReader in = Checksummed.unwrap(value)
                    .orElseThrow(
                            () -> new WakelineException(
                                    "The row store is damaged. Delete the folder 'rows' in the log's directory, and the next start loads its tables afresh"));
            if (key.length == POSITION.length) {
                VERSION.read(in, "The row store");
                position = Optional.of(Position.parse(in.readText()));
            } else {
                KeptTable table = KeptTable.readFrom(store, in);
                tables.put(table.schema().table(), table);
            }
            return true;
        });
    }

    /** The log position of the store's last commit. */
    Optional<Position> position() {
        return position;
    }

    boolean isEmpty() {
        return tables.isEmpty();
    }

    @Nullable
    KeptTable find(TableName table) {
        return tables.get(table);
    }

    /** Returns whether the entry concerned the store. */
    boolean apply(LogEntry entry) {
        KeptTable table = tables.get(entry.table());
        if (entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.CASCADE) {
            return false;
        } else if (entry instanceof TableNotice notice) {
            apply(notice, table);
        } else if (table != null) {
            table.apply((Change) entry);
        }
        return table != null || entry.schema().wholeRows();
    }

    void eraseDroppedColumns(Runnable keepAlive) {
        tables.values().forEach(table -> {
            table.eraseDroppedColumns(keepAlive);
            save(table);
        });
    }

    void commit(Position reached) {
        store.put(POSITION, Checksummed.wrap(out -> {
            VERSION.write(out);
            out.writeText(reached.toString());
        }));
        store.commit();
        position = Optional.of(reached);
    }

    /** A notice whose schema has no whole rows removes the table from the store, even while it is being filled. */
    private void apply(TableNotice notice, @Nullable KeptTable known) {
        boolean opensLoad = notice.kind() == TableNotice.Kind.LOADING;
        if (known != null && (opensLoad || !notice.schema().wholeRows())) {
            known.clear();
            store.remove(keyOf(notice.table()));
            tables.remove(notice.table());
        }
        if (opensLoad && notice.schema().wholeRows()) {
            int number = tables.values().stream().mapToInt(KeptTable::number).reduce(0, Math::max) + 1;
            tables.put(notice.table(), KeptTable.create(store, number, notice.schema()));
        }
        KeptTable table = tables.get(notice.table());
        if (table != null) {
            table.alter(notice.schema());
            if (notice.kind() == TableNotice.Kind.STALE) {
                table.beginComparison();
            } else if (notice.kind() == TableNotice.Kind.LOADED) {
                table.endLoad();
            }
            save(table);
        }
    }

    private void save(KeptTable table) {
        store.put(keyOf(table.schema().table()), Checksummed.wrap(table::writeTo));
    }

    private static byte[] keyOf(TableName table) {
        ByteWriter key = new ByteWriter();
        key.write(POSITION);
        SchemaCodec.write(table, key);
        return key.toByteArray();
    }
}
