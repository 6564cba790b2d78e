package io.wakeline.cdc.extract.internal.copy;

import com.google.common.collect.Comparators;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.extract.internal.merge.RowConversion;
import io.wakeline.cdc.internal.Micros;
import io.wakeline.cdc.spi.RowStoreProvider;
import io.wakeline.cdc.spi.SchemaCodec;
import io.wakeline.cdc.support.storage.RowKeys;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The rows that an instance last wrote for some source tables, stored in its folder. A sink is never asked to read, so
 * only these rows show when a version became valid, whether a loaded row differs, and which rows a load did not
 * contain.
 *
 * <pre>
 * 0x01                  varint transaction, signed its time in microseconds, varint how many tables there have been
 * 0x02, u32 number      a schema that rows were written in
 * 0x03, source table    varint its number, varint its round, signed the last transaction of its load
 * u32 number, key       varint round, varint number of its schema, row. See {@link RowKeys}; the numbers start at 0x04000000
 * </pre>
 */
final class PresentRows implements Closeable {
    private static final byte[] CLOCK = {1};
    private static final byte SCHEMAS = 2;
    private static final byte TABLES = 3;
    private static final int FIRST_NUMBER = 0x04000000;
    private static final int PAGE_BYTES = 1 << 20;

    /**
     * One source table.
     *
     * @param round counts the table's loads. A row from an earlier round has not appeared in the current load
     * @param loadEnd the last transaction that the load can include, or {@link #NOT_LOADING}
     */
    record Table(int number, long round, long loadEnd) {
        static final long NOT_LOADING = -1;

        boolean isLoading() {
            return loadEnd != NOT_LOADING;
        }
    }

    /** A row in its table's latest schema. A column that its source table lacked is not present. */
    @SuppressWarnings("ArrayRecordComponent") // Only passed on, and never compared.
    record Stored(byte[] key, long round, Row row) {}

    /** Visits a stored row. It may write to the store. */
    interface Visitor {
        void visit(Stored stored) throws IOException;
    }

    private final JournaledStore store;
    private final List<TableSchema> schemas = new ArrayList<>();
    private final Map<TableSchema, Integer> numbers = new HashMap<>();
    private final Map<Integer, RowConversion> conversions = new HashMap<>();
    private final Map<TableName, Table> tables = new HashMap<>();
    private final ByteWriter out = new ByteWriter();
    private long transaction;
    private Instant time = Instant.EPOCH;
    private int tableCount;
    private boolean clockUnsaved;

    PresentRows(RowStoreProvider provider, Path folder, long token) throws IOException {
        store = new JournaledStore(provider, folder, token);
        byte[] clock = store.get(CLOCK);
        if (clock != null) {
            ByteReader in = new ByteReader(clock);
            transaction = in.readVarint();
            time = Micros.toInstant(in.readSigned());
            tableCount = in.readSize();
        }
        store.scan(new byte[] {SCHEMAS}, new byte[] {TABLES}, (key, value) -> {
            TableSchema schema = SchemaCodec.read(new ByteReader(value));
            numbers.put(schema, schemas.size());
            return schemas.add(schema);
        });
    }

    /**
     * Returns the entry's commit time. If that is not later than the previous transaction's time, returns that time
     * plus a microsecond.
     */
    Instant timeOf(LogEntry entry) {
        if (entry.transaction() != transaction) {
            transaction = entry.transaction();
            time = Comparators.max(entry.committedAt().truncatedTo(ChronoUnit.MICROS), time.plus(1, ChronoUnit.MICROS));
            clockUnsaved = true;
        }
        return time;
    }

    /** Null if the table's rows are not tracked. */
    @Nullable
    Table find(TableName source) {
        return tables.computeIfAbsent(
                source,
                any -> Optional.ofNullable(store.get(keyOf(source)))
                        .map(ByteReader::new)
                        .map(in -> new Table(in.readSize(), in.readVarint(), in.readSigned()))
                        .orElse(null));
    }

    /** Adds an entry for a source table, with no rows yet. */
    Table create(TableName source) throws IOException {
        clockUnsaved = true;
        return save(source, new Table(FIRST_NUMBER + tableCount++, 0, Table.NOT_LOADING));
    }

    Table save(TableName source, Table table) throws IOException {
        out.clear();
        out.writeVarint(table.number());
        out.writeVarint(table.round());
        out.writeSigned(table.loadEnd());
        store.put(keyOf(source), out.toByteArray());
        tables.put(source, table);
        return table;
    }

    /** Deletes a table and its rows. */
    void drop(TableName source, TableSchema latest) throws IOException {
        Table table = find(source);
        if (table != null) {
            forEach(table, latest, stored -> remove(stored.key()));
            store.put(keyOf(source), null);
            tables.remove(source);
        }
    }

    @Nullable
    Stored get(byte[] key, TableSchema latest) {
        byte[] value = store.get(key);
        return value == null ? null : decode(key, value, latest);
    }

    void put(byte[] key, Table table, Row row) throws IOException {
        int schema = numberOf(row.schema());
        out.clear();
        out.writeVarint(table.round());
        out.writeVarint(schema);
        row.writeTo(out);
        store.put(key, out.toByteArray());
    }

    void remove(byte[] key) throws IOException {
        store.put(key, null);
    }

    void forEach(Table table, TableSchema latest, Visitor visitor) throws IOException {
        byte[] from = RowKeys.prefix(table.number());
        List<Stored> page = new ArrayList<>();
        do {
            page.clear();
            AtomicInteger bytes = new AtomicInteger();
            store.scan(
                    from,
                    RowKeys.prefix(table.number() + 1),
                    (key, value) -> page.add(decode(key, value, latest))
                            && bytes.addAndGet(key.length + value.length) < PAGE_BYTES);
            for (Stored stored : page) {
                visitor.visit(stored);
                from = Arrays.copyOf(stored.key(), stored.key().length + 1);
            }
        } while (!page.isEmpty());
    }

    /** As {@link JournaledStore#prepare}. */
    long prepare() throws IOException {
        if (clockUnsaved) {
            out.clear();
            out.writeVarint(transaction);
            out.writeSigned(Micros.of(time));
            out.writeVarint(tableCount);
            store.put(CLOCK, out.toByteArray());
            clockUnsaved = false;
        }
        return store.prepare();
    }

    void commit() throws IOException {
        store.commit();
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    @SuppressWarnings("ReferenceEquality") // The identity check is only an optimization.
    private Stored decode(byte[] key, byte[] value, TableSchema latest) {
        ByteReader in = new ByteReader(value);
        long round = in.readVarint();
        int number = in.readSize();
        RowConversion conversion = conversions.get(number);
        if (conversion == null || conversion.to() != latest) {
            conversion = RowConversion.byId(schemas.get(number), latest);
            conversions.put(number, conversion);
        }
        return new Stored(key, round, conversion.sparse(Row.readFrom(in, schemas.get(number))));
    }

    private int numberOf(TableSchema schema) throws IOException {
        Integer known = numbers.get(schema);
        if (known != null) {
            return known;
        }
        int number = schemas.size();
        out.clear();
        SchemaCodec.write(schema, out);
        store.put(Bytes.concat(new byte[] {SCHEMAS}, Ints.toByteArray(number)), out.toByteArray());
        schemas.add(schema);
        numbers.put(schema, number);
        return number;
    }

    private static byte[] keyOf(TableName source) {
        ByteWriter key = new ByteWriter();
        key.write(TABLES);
        SchemaCodec.write(source, key);
        return key.toByteArray();
    }
}
