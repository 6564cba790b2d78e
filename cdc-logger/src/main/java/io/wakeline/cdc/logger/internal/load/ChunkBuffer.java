package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.registration.ColumnFilter;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.spi.Chunk;
import io.wakeline.cdc.spi.ChunkReader;
import io.wakeline.cdc.spi.KeyOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One chunk, from its request until its marker arrives in the stream. The load thread fills it with rows, while the
 * capture thread adds the stream's changes that the chunk's snapshot does not see. The capture thread reads the rows
 * only after the load thread has finished.
 */
final class ChunkBuffer implements Chunk, AutoCloseable {
    /**
     * What the chunks of one reading share.
     *
     * @param bytes the total bytes that they have read
     * @param maySpool whether a table with no key may be read whatever its size
     */
    record Terms(LoadSettings settings, Path scratch, AtomicLong bytes, boolean maySpool) {}

    /** The source's description of its snapshot. The filter and the spool are for a table with no key. */
    private record Snapshot(
            TableSchema schema, Optional<KeyOrder> order, LongPredicate sees, ColumnFilter filter, RowSpool spool) {
        synchronized void count(Row row, int sign) {
            spool.count(filter.apply(row), sign);
        }
    }

    /** The load thread's progress. A table with no key must fit in one chunk, so its FULL chunk never finishes. */
    private enum Fill {
        OPEN,
        /** It takes no more rows, and is not finished. */
        FULL,
        FINISHED_WITH_MORE,
        FINISHED_AT_END,
        MISORDERED
    }

    /** The capture thread's progress. Until the snapshot is known, it keeps every change. */
    private enum Patch {
        AWAITING_SNAPSHOT,
        FILTERING,
        SPOOL_TAKEN
    }

    private final TableName table;
    private final TableLoad load;
    private final Admission admission;
    private final @Nullable LoggedTable logged;
    private final Terms terms;
    private final int maxRows;

    private volatile @Nullable Snapshot snapshot;
    private volatile @Nullable String obstacle;
    private volatile @Nullable String failure;

    // Owned by the load thread.
    private final List<Row> rows = new ArrayList<>();
    private final List<Row> byKey = new ArrayList<>();
    private long count;
    private long bytes;
    private long estimate;
    private Fill fill = Fill.OPEN;

    // Owned by the capture thread.
    private final List<SourceChange> changes = new ArrayList<>();
    private long changeBytes;
    private Patch patch = Patch.AWAITING_SNAPSHOT;

    ChunkBuffer(
            TableName table,
            TableLoad load,
            Admission admission,
            @Nullable LoggedTable logged,
            long rowSize,
            Terms terms) {
        this.logged = logged;
        this.table = table;
        this.load = load;
        this.admission = admission;
        this.terms = terms;
        this.maxRows = (int) Math.max(1, Math.min(terms.settings().rowsPerChunk(), LoadSettings.CHUNK_BYTES / rowSize));
    }

    @Override
    public TableName table() {
        return table;
    }

    @Override
    public Bounds bounds() {
        return load.bounds();
    }

    @Override
    public Optional<Row> after() {
        return from().map(LoadCursor.Key::last);
    }

    @Override
    public List<Row> keys() {
        return from().map(cursor -> List.copyOf(cursor.missing())).orElse(List.of());
    }

    /** Asks for one row more than the chunk holds, to find out whether more rows follow. */
    @Override
    public int limit() {
        return maxRows + 1;
    }

    @Override
    public boolean isWanted() {
        return obstacle == null && terms.bytes().get() < LoadSettings.CHUNK_BYTES / 2;
    }

    @Override
    public boolean start(TableSchema schema, Optional<KeyOrder> order, LongPredicate sees) {
        ColumnFilter filter = new ColumnFilter(Row.empty(schema), admission, logged);
        snapshot = new Snapshot(
                schema,
                order,
                sees,
                filter,
                new RowSpool(terms.scratch(), filter.schema(), terms.settings().rowsPerChunk()));
        if (!filter.problem().isEmpty()) {
            // The rows of a table with no key would go to disk through that filter. The next survey refuses the table.
            postpone("its columns no longer fit its registration");
            return false;
        } else if (wantsNoRows()) {
            fill = Fill.FINISHED_AT_END;
        } else if (load.cursor() instanceof LoadCursor.Key cursor
                && order.filter(cursor.order()::isSameAs).isEmpty()) {
            fill = Fill.MISORDERED;
        }
        return fill == Fill.OPEN;
    }

    @Override
    public void addByKey(Row row) {
        byKey.add(row);
    }

    @Override
    public boolean add(Row row) {
        Snapshot from = requireNonNull(snapshot);
        KeyOrder order = from.order().orElse(null);
        if (fill == Fill.OPEN && (count >= maxRows || bytes >= LoadSettings.CHUNK_BYTES)) {
            boolean ends = order == null
                    ? !terms.maySpool()
                    : !order.keyOf(row).equals(order.keyOf(rows.get(rows.size() - 1)));
            fill = ends ? Fill.FULL : Fill.OPEN;
        }
        if (fill != Fill.OPEN || obstacle != null) {
            return false;
        } else if (order == null) {
            from.count(row, 1);
        } else {
            rows.add(row);
        }
        count++;
        bytes += row.size() + LoadSettings.ROW_OVERHEAD;
        return true;
    }

    @Override
    public void finish(LongSupplier estimated) {
        terms.bytes().addAndGet(bytes);
        if (order().isPresent() && (fill == Fill.FULL || count > maxRows)) {
            fill = Fill.FINISHED_WITH_MORE;
        } else if (fill == Fill.OPEN) {
            fill = Fill.FINISHED_AT_END;
        }
        if (isFinished() && isLarge() && load.estimate() == 0) {
            estimate = order().isEmpty() ? count : Math.max(count, estimated.getAsLong());
        }
    }

    @Override
    public void postpone(String reason) {
        obstacle = reason;
    }

    @Override
    public void fail(String finding) {
        failure = finding;
        postpone("it " + finding);
    }

    /** Records a change to this table that arrived in the stream after the chunk was requested. */
    void observe(SourceChange change) {
        if (obstacle == null && !wantsNoRows()) {
            if (patch == Patch.AWAITING_SNAPSHOT
                    || !requireNonNull(snapshot).sees().test(change.transaction())) {
                changes.add(change);
                changeBytes += change.size();
            }
            dropChangesInSnapshot();
        }
    }

    /** Once the snapshot is known, drops the changes that it already includes. */
    private void dropChangesInSnapshot() {
        Snapshot known = snapshot;
        if (known != null && patch == Patch.AWAITING_SNAPSHOT) {
            patch = Patch.FILTERING;
            changes.removeIf(change -> known.sees().test(change.transaction()));
            changeBytes = changes.stream().mapToLong(SourceChange::size).sum();
        }
        if (known != null && known.order().isEmpty()) {
            changes.forEach(change -> spool(change.in(known.schema()), known));
            changes.clear();
            changeBytes = 0;
        } else if (changeBytes > LoadSettings.CHUNK_BYTES) {
            changes.clear();
            postpone("it changes faster than a chunk can be read");
        }
    }

    private void spool(SourceChange change, Snapshot known) {
        if (change.operation() == Operation.TRUNCATE) {
            postpone("it was truncated");
        }
        Optional.ofNullable(change.before()).filter(bounds()::contains).ifPresent(row -> known.count(row, -1));
        Optional.ofNullable(change.after()).filter(bounds()::contains).ifPresent(row -> known.count(row, 1));
    }

    /** Whether no rows are wanted. The source still reads an empty chunk, which is how it revalidates the table. */
    boolean wantsNoRows() {
        return hasOnlyEvents() || terms.settings().leavesOutRows(load);
    }

    boolean hasOnlyEvents() {
        return admission.definition().onlyEvents();
    }

    // The methods below are called only after the load thread has finished.

    /** Whether the chunk was read completely, and is the next piece of this load under this registration. */
    boolean completes(TableLoad due, Optional<Admission> now) {
        dropChangesInSnapshot();
        boolean samePlace = due.cursor() instanceof LoadCursor.Key cursor
                ? after().equals(Optional.of(cursor.last()))
                : due.cursor() instanceof LoadCursor.Start && after().isEmpty();
        return isFinished()
                && obstacle == null
                && samePlace
                && due.bounds().equals(bounds())
                && now.equals(Optional.of(admission));
    }

    /**
     * Fails the chunk unless its rows lie after the cursor. Otherwise the load would repeat rows, and might never end.
     */
    void requireAdvance(ChunkReader reader) {
        KeyOrder order = isFinished() && obstacle == null && !rows.isEmpty() ? order().orElse(null) : null;
        Row cursor = after().orElse(null);
        if (order == null || cursor == null) {
            return;
        }
        Set<Row> ends = Stream.of(rows.get(0), rows.get(rows.size() - 1))
                .flatMap(row -> order.keyOf(row).stream())
                .collect(Collectors.toSet());
        if (ends.contains(cursor)
                || !ChunkPatch.atOrBefore(reader, order, ends, cursor)
                        .orElse(Set.of())
                        .isEmpty()) {
            fail("cannot be loaded: the source returned rows that the load had passed already.");
        }
    }

    /** Returns the chunk's rows as of its marker, or empty if the chunk must be read again. */
    Optional<ChunkPatch.Result> patched(LoadCursor cursor, ChunkReader reader) {
        return new ChunkPatch(order().orElseThrow(), bounds(), cursor, reader)
                .apply(
                        new ChunkPatch.Read(rows, byKey, keys(), fill == Fill.FINISHED_AT_END),
                        Lists.transform(changes, change -> change.in(schema())));
    }

    /** Returns the rows of a table with no key. The caller must close the spool. */
    RowSpool takeSpool() {
        patch = Patch.SPOOL_TAKEN;
        return requireNonNull(snapshot).spool();
    }

    TableSchema schema() {
        return requireNonNull(snapshot).schema();
    }

    Optional<KeyOrder> order() {
        return requireNonNull(snapshot).order();
    }

    boolean wasTried() {
        return snapshot != null || obstacle != null;
    }

    /** Whether the table is no longer sorted as the load's cursor is. */
    boolean isMisordered() {
        return fill == Fill.MISORDERED;
    }

    /** Whether the table has turned out not to fit in one chunk. */
    boolean isLarge() {
        return fill == Fill.FULL
                || fill == Fill.FINISHED_WITH_MORE
                || (snapshot != null && snapshot.spool().isLarge());
    }

    OptionalLong rowSize() {
        return count == 0 ? OptionalLong.empty() : OptionalLong.of(bytes / count);
    }

    long estimate() {
        return estimate;
    }

    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    Optional<String> obstacle() {
        return Optional.ofNullable(obstacle);
    }

    @Override
    public void close() {
        if (snapshot != null && patch != Patch.SPOOL_TAKEN) {
            snapshot.spool().close();
        }
    }

    private boolean isFinished() {
        return fill == Fill.FINISHED_WITH_MORE || fill == Fill.FINISHED_AT_END;
    }

    private Optional<LoadCursor.Key> from() {
        return load.cursor() instanceof LoadCursor.Key key ? Optional.of(key) : Optional.empty();
    }
}
