package io.wakeline.cdc.testkit;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueOrder;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.KeyOrder;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a test source's tables in chunks, sorted by their keys' values. */
final class TestChunks implements ChunkReader {
    /**
     * The point in the stream where a reading's chunks belong.
     *
     * @param position how many transactions come before it
     * @param read done once the chunks are filled
     */
    record Marker(long id, int position, CompletableFuture<Boolean> read) {}

    private final TestSource source;
    private final IntSupplier position;
    private final Tables present;
    private @Nullable Marker marker;

    /** {@code present} holds the tables as of the session's position. */
    TestChunks(TestSource source, IntSupplier position, Tables present) {
        this.source = source;
        this.position = position;
        this.present = present;
    }

    /** Writes the marker, if the stream has come to it. */
    boolean tryMarker(ChangeWriter out) {
        Marker due = marker;
        if (due == null || due.position() > position.getAsInt()) {
            return false;
        }
        marker = null;
        if (due.read().join()) {
            out.marker(due.id(), Instant.now());
        }
        return true;
    }

    @Override
    public Reading prepare(long id, List<Chunk> chunks) {
        TestSource.Window window = source.window(position.getAsInt());
        Tables snapshot = window.snapshot() == position.getAsInt() ? present : source.tablesAt(window.snapshot());
        Tables atMarker = window.marker() == window.snapshot() ? snapshot : source.tablesAt(window.marker());
        // A database holds a lock from the snapshot to the marker, so that no table is altered in between.
        Map<Chunk, TableSchema> schemas = Maps.toMap(
                Iterables.filter(
                        chunks, chunk -> snapshot.schema(chunk.table()).equals(atMarker.schema(chunk.table()))),
                chunk -> snapshot.schema(chunk.table()));
        Map<Chunk, List<Row>> rows = Maps.toMap(
                schemas.keySet(),
                chunk -> List.copyOf(snapshot.rows(chunk.table()).values()));
        Marker next = new Marker(id, window.marker(), new CompletableFuture<>());
        marker = next;
        return () -> {
            try {
                schemas.forEach(
                        (chunk, schema) -> fill(chunk, schema, requireNonNull(rows.get(chunk)), window.snapshot()));
                return next.read().complete(true);
            } finally {
                next.read().complete(false);
            }
        };
    }

    @Override
    public Optional<BitSet> atOrBefore(KeyOrder order, List<Row> keys, Row limit) {
        BitSet reached = new BitSet();
        IntStream.range(0, keys.size())
                .filter(index -> compare(keys.get(index), limit) <= 0)
                .forEach(reached::set);
        return Optional.of(reached);
    }

    private static void fill(Chunk chunk, TableSchema schema, List<Row> rows, int snapshot) {
        KeyOrder order = KeyOrder.of(schema, schema.key(), "");
        if (chunk.isWanted() && chunk.start(schema, Optional.of(order), transaction -> transaction < snapshot)) {
            NavigableMap<Row, Row> sorted = new TreeMap<>(TestChunks::compare);
            rows.stream()
                    .filter(chunk.bounds()::contains)
                    .forEach(row -> sorted.put(order.keyOf(row).orElseThrow(), row));
            chunk.keys().stream().map(sorted::get).filter(Objects::nonNull).forEach(chunk::addByKey);
            for (Row row : chunk.after()
                    .map(key -> sorted.tailMap(key, false))
                    .orElse(sorted)
                    .values()) {
                if (!chunk.add(row)) {
                    break;
                }
            }
            chunk.finish(rows::size);
        }
    }

    private static int compare(Row one, Row other) {
        int order = 0;
        for (int index = 0; order == 0 && index < one.schema().columns().size(); index++) {
            Cell first = one.cell(index);
            Cell second = other.cell(index);
            order = first.hasValue() && second.hasValue() && ValueOrder.isKnown(first.kind())
                    ? ValueOrder.compare(requireNonNull(first.value()), requireNonNull(second.value()))
                    : first.toString().compareTo(second.toString());
        }
        return order;
    }
}
