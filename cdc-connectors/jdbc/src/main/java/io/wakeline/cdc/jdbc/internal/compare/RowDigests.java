package io.wakeline.cdc.jdbc.internal.compare;

import com.google.common.collect.Sets;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.HashedRows;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads one table from both sides, and gives each row as its values in one common form. */
final class RowDigests {
    private static final HashFunction HASH = Hashing.farmHashFingerprint64();

    /** Receives rows. Each side has its own visitor, since both are read concurrently. */
    interface Visitor {
        void visit(List<String> values, long keyHash, long rowHash);
    }

    /**
     * The result of hashing on the servers: the source's row count, and how many rows of both sides must still be read.
     */
    record Narrowed(long rows, long left) {}

    private record Subset(HashedRows<Row> source, HashedRows<List<String>> target, BitSet buckets) {}

    private final SourceRows source;
    private final CopyReader.Table copy;
    private final List<Column> columns;
    private final int[] inSource;
    private final boolean[] inKey;

    /** Whether a map has given a column another kind, so that the two servers may print it differently. */
    private final boolean converted;

    private @Nullable Subset subset;

    /** The delivered schema has the target's names, and the ids of the logged one. */
    RowDigests(SourceRows source, CopyReader target, TableSchema logged, TableSchema delivered, Bounds rows)
            throws IOException {
        this.source = source;
        List<Integer> ids = logged.columns().stream().map(Column::id).toList();
        columns = delivered.columns().stream()
                .filter(column ->
                        !column.derived() && !delivered.placement().tags().containsKey(column.name()))
                .toList();
        copy = target.open(delivered.table(), columns, rows);
        Comparer.requireNone(
                logged.table(),
                columns.stream().filter(column -> !ids.contains(column.id())).toList());
        inSource = columns.stream().mapToInt(column -> ids.indexOf(column.id())).toArray();
        converted = IntStream.range(0, inSource.length)
                .anyMatch(index -> !columns.get(index)
                        .type()
                        .equals(logged.columns().get(inSource[index]).type()));
        List<String> key =
                delivered.keySchema().columns().stream().map(Column::name).toList();
        inKey = new boolean[columns.size()];
        for (int index = 0; index < inKey.length; index++) {
            inKey[index] = key.contains(columns.get(index).name())
                    && columns.get(index).sent();
        }
    }

    /**
     * Has both servers hash their rows, if they have a method in common. Later scans then read only the buckets that
     * differ. If the servers print an equal row differently, that only costs time, since the row is then compared by
     * its values.
     */
    Optional<Narrowed> narrow() throws IOException {
        HashedRows<Row> ofSource = converted ? null : source.hashed(inSource).orElse(null);
        HashedRows<List<String>> ofTarget = copy.hashed().orElse(null);
        if (ofSource == null || ofTarget == null || !ofSource.method().equals(ofTarget.method())) {
            return Optional.empty();
        }
        Map<Integer, HashedRows.Bucket> atTarget = new HashMap<>();
        Map<Integer, HashedRows.Bucket> atSource = new HashMap<>();
        BothSides.read(() -> atSource.putAll(ofSource.buckets()), () -> atTarget.putAll(ofTarget.buckets()));
        BitSet differing = new BitSet();
        long rows = 0;
        long left = 0;
        HashedRows.Bucket none = new HashedRows.Bucket(0, 0);
        for (int number : Sets.union(atSource.keySet(), atTarget.keySet())) {
            HashedRows.Bucket one = atSource.getOrDefault(number, none);
            HashedRows.Bucket other = atTarget.getOrDefault(number, none);
            differing.set(number, !one.equals(other));
            rows += one.rows();
            left += one.equals(other) ? 0 : one.rows() + other.rows();
        }
        subset = differing.cardinality() == HashedRows.BUCKETS ? null : new Subset(ofSource, ofTarget, differing);
        return Optional.of(new Narrowed(rows, left));
    }

    void scan(Visitor ofSource, Visitor ofTarget) throws IOException {
        Subset part = subset;
        Consumer<List<String>> targetRows = values -> visit(values, ofTarget);
        Consumer<Row> sourceRows = row -> {
            if (Thread.currentThread().isInterrupted()) {
                throw new CancellationException("Reading the target has failed");
            }
            visit(valuesOf(row), ofSource);
        };
        BothSides.read(
                part == null
                        ? () -> source.scan(sourceRows)
                        : () -> part.source().scan(part.buckets(), sourceRows),
                part == null ? () -> copy.scan(targetRows) : () -> part.target().scan(part.buckets(), targetRows));
    }

    /** The key of a row of the logged schema. */
    String keyOf(Row row) {
        return keyOf(valuesOf(row));
    }

    String keyOf(List<String> values) {
        return IntStream.range(0, inKey.length)
                .filter(index -> inKey[index])
                .mapToObj(index -> columns.get(index).name() + "=" + values.get(index))
                .collect(Collectors.joining(", "));
    }

    private void visit(List<String> values, Visitor visitor) {
        ByteWriter row = new ByteWriter(256);
        ByteWriter key = new ByteWriter();
        for (int index = 0; index < inKey.length; index++) {
            (inKey[index] ? key : row).writeText(values.get(index));
        }
        row.write(key);
        visitor.visit(values, hash(key), hash(row));
    }

    private static long hash(ByteWriter bytes) {
        return HASH.hashBytes(bytes.array(), 0, bytes.size()).asLong();
    }

    private List<String> valuesOf(Row row) {
        String[] values = new String[columns.size()];
        Arrays.setAll(values, index -> copy.textOf(index, row.cell(inSource[index])));
        return Arrays.asList(values);
    }
}
