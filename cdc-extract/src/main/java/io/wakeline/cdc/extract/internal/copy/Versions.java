package io.wakeline.cdc.extract.internal.copy;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.merge.RowConversion;
import io.wakeline.cdc.support.storage.RowKeys;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns one source table's changes into single-row writes, using its {@link PresentRows}. This implements history, soft
 * deletes, and merged tables in a sink that cannot find one member's rows. It is valid until either schema changes.
 *
 * <p>A write that may not match the target's current row, as during a load that repairs the target, is marked as stale.
 * It then replaces any row with the same key.
 */
final class Versions {
    /** Takes the writes. */
    interface Output {
        void write(Change change) throws IOException;
    }

    private static final int NONE = -1;

    private final PresentRows rows;
    private final Output output;
    private final TableName source;
    private final Placement placement;
    private final RowConversion conversion;
    private final TableSchema schema;
    private final RowKeys keys;
    private final int[] versioned;
    private final int from;
    private final int to;
    private final int deleted;
    private final RowBuilder builder;
    private final Row none;
    private PresentRows.Table table;

    Versions(PresentRows rows, PresentRows.Table table, TableSchema member, RowConversion conversion, Output output) {
        this.rows = rows;
        this.table = table;
        this.output = output;
        this.placement = member.placement();
        this.source = placement.source();
        this.conversion = conversion;
        this.schema = conversion.to();
        this.keys = new RowKeys(
                table.number(),
                member.toBuilder()
                        .key(member.keySchema().columns().stream()
                                .filter(column ->
                                        !column.derived() && !placement.tags().containsKey(column.name()))
                                .map(Column::name)
                                .toList())
                        .build());
        this.versioned = member.columns().stream()
                .filter(column -> placement.versioned().contains(column.id())
                        && schema.find(column.name()).isPresent())
                .mapToInt(column -> schema.indexOf(column.name()))
                .toArray();
        this.from = placement.history() ? schema.indexOf(Placement.FROM) : NONE;
        this.to = placement.history() ? schema.indexOf(Placement.TO) : NONE;
        this.deleted = placement.softDeletes() && schema.find(Placement.DELETED).isPresent()
                ? schema.indexOf(Placement.DELETED)
                : NONE;
        this.builder = new RowBuilder(schema);
        this.none = Row.empty(schema);
    }

    @SuppressWarnings("ReferenceEquality") // A table creates a new conversion whenever a schema changes.
    boolean uses(RowConversion latest) {
        return conversion == latest;
    }

    void write(Change change) throws IOException {
        if (table.isLoading() && change.transaction() > table.loadEnd()) {
            // A log of format 1 does not say where a load ends.
            endLoad(change);
        }
        switch (change.operation()) {
            case TRUNCATE -> truncate(change);
            case DELETE -> delete(change, keys.of(change.before()));
            case INSERT, LOAD -> put(change, keys.of(change.after()), change.after());
            case UPDATE -> {
                Row after = change.after().over(change.before());
                byte[] oldKey = keys.of(change.before());
                byte[] key = keys.of(after);
                if (!Arrays.equals(oldKey, key)) {
                    delete(change, oldKey);
                }
                put(change, key, after);
            }
        }
    }

    /** Leaves the rows unchanged. Rows that the load does not contain are deleted or closed when it ends. */
    void startLoad(TableNotice notice) throws IOException {
        nextRound(notice.span() == TableNotice.Span.CHUNKS ? Long.MAX_VALUE : notice.transaction());
    }

    void endLoad(LogEntry cause) throws IOException {
        if (table.isLoading()) {
            endEarlierRounds(cause);
            giveUpLoad();
        }
    }

    void giveUpLoad() throws IOException {
        table = rows.save(source, new PresentRows.Table(table.number(), table.round(), PresentRows.Table.NOT_LOADING));
    }

    /** During a load, rows are not ended yet, since the load may deliver them again unchanged. */
    void truncate(LogEntry cause) throws IOException {
        nextRound(table.loadEnd());
        if (!table.isLoading()) {
            endEarlierRounds(cause);
        }
    }

    private void nextRound(long loadEnd) throws IOException {
        table = rows.save(source, new PresentRows.Table(table.number(), table.round() + 1, loadEnd));
    }

    private void endEarlierRounds(LogEntry cause) throws IOException {
        rows.forEach(table, schema, stored -> {
            if (stored.round() < table.round()) {
                if (isPresent(stored.row())) {
                    end(cause, stored.row());
                }
                rows.remove(stored.key());
            }
        });
    }

    private void put(Change change, byte[] key, Row after) throws IOException {
        PresentRows.Stored stored = rows.get(key, schema);
        Row old = stored != null && (isPresent(stored.row()) || change.operation() == Operation.LOAD)
                ? stored.row()
                : null;
        Instant now = rows.timeOf(change);
        boolean sameVersion = old != null
                && (!placement.history() || now.equals(old.cell(from).value()) || !opensVersion(old, after, change));
        Row row = merge(change, after, old, sameVersion ? null : now);
        if (old != null && sameVersion) {
            emit(change, Operation.UPDATE, old, row);
        } else if (placement.history()) {
            if (old != null && isPresent(old)) {
                emit(change, Operation.UPDATE, old, withTimes(old, now, null));
            }
            output.write(change(change, Operation.INSERT, none, row));
        } else {
            // The target may have this row as a soft-deleted row.
            output.write(change(change, Operation.INSERT, none, row).asStale());
        }
        rows.put(key, table, row);
    }

    private void delete(Change change, byte[] key) throws IOException {
        PresentRows.Stored stored = rows.get(key, schema);
        if (stored != null && isPresent(stored.row())) {
            Row ended = end(change, stored.row());
            // The logger deletes every row before a load that it cannot compare. That load may bring the row back
            // unchanged.
            if (ended != null && !change.source().isKnown()) {
                rows.put(key, table, ended);
            } else {
                rows.remove(key);
            }
        } else if (stored == null && !placement.history() && change.before().isWhole()) {
            Row last = conversion.sparse(change.before());
            output.write((placement.softDeletes()
                            ? change(change, Operation.INSERT, none, withTimes(last, null, rows.timeOf(change)))
                            : change(change, Operation.DELETE, last, none))
                    .asStale());
        }
    }

    /**
     * Ends a row's current version, and returns the closed or soft-deleted row. Returns null if the row is deleted outright: the map
     * keeps no old rows, or the version began in this same transaction and so was never visible at the source.
     */
    private @Nullable Row end(LogEntry cause, Row present) throws IOException {
        Instant now = rows.timeOf(cause);
        if ((to == NONE && deleted == NONE)
                || (placement.history() && now.equals(present.cell(from).value()))) {
            emit(cause, Operation.DELETE, present, none);
            return null;
        }
        Row ended = withTimes(present, now, now);
        emit(cause, Operation.UPDATE, present, ended);
        return ended;
    }

    private boolean isPresent(Row stored) {
        int end = placement.history() ? to : deleted;
        return end == NONE || !stored.cell(end).hasValue();
    }

    /**
     * Whether a versioned column has changed. A column added since the version was written gets its first value from a
     * default or a load, which have no source transaction.
     */
    private boolean opensVersion(Row version, Row after, Change change) {
        for (int index : versioned) {
            Cell now = requireNonNull(conversion.cell(after, index));
            Cell was = version.cell(index).isPresent() || !change.source().isKnown()
                    ? version.cell(index)
                    : requireNonNull(conversion.cell(change.before(), index));
            if (now.isPresent() && was.isPresent() && !isSame(was, now)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isSame(Cell one, Cell other) {
        return one.sameAs(other)
                || (one.kind() != other.kind() && one.hasValue() && other.hasValue() && one.asLong() == other.asLong());
    }

    /**
     * Builds the row to write. A continuing version keeps its values in the columns that the source has dropped.
     *
     * @param opened the time of a new version, or null if the old version continues
     */
    private Row merge(Change change, Row after, @Nullable Row old, @Nullable Instant opened) {
        for (int index = 0; index < schema.columns().size(); index++) {
            Cell cell = conversion.cell(after, index);
            if (index == from && opened != null) {
                builder.add(opened);
            } else if (old != null
                    && (index == from || (cell == null ? placement.history() && opened == null : !cell.isPresent()))) {
                builder.addCell(old.cell(index));
            } else if (cell == null) {
                builder.addAbsent();
            } else if (cell.isPresent()) {
                RowConversion.add(cell, schema.columns().get(index), builder);
            } else {
                throw new WakelineException("The " + change + " lacks the value of "
                        + cell.column().name() + ", and the instance has never received that row. Reload " + source
                        + " for this instance");
            }
        }
        return builder.build();
    }

    private Row withTimes(Row row, @Nullable Instant validTo, @Nullable Instant deletedAt) {
        int index = 0;
        for (Cell cell : row) {
            builder.add(index == to ? validTo : index == deleted ? deletedAt : cell);
            index++;
        }
        return builder.build();
    }

    private void emit(LogEntry cause, Operation operation, Row before, Row after) throws IOException {
        Change write = change(cause, operation, before, after);
        boolean mayNotFit = table.isLoading()
                || !(cause instanceof Change change)
                || change.stale()
                || change.operation() == Operation.LOAD;
        output.write(mayNotFit ? write.asStale() : write);
    }

    private Change change(LogEntry cause, Operation operation, Row before, Row after) {
        return new Change(
                cause.position(),
                cause.committedAt(),
                operation,
                withNulls(before),
                withNulls(after),
                false,
                cause instanceof Change change ? change.source() : SourceTransaction.NONE);
    }

    private Row withNulls(Row row) {
        if (row.isEmpty() || row.isWhole()) {
            return row;
        }
        row.forEach(cell -> builder.add(cell.isPresent() ? cell : null));
        return builder.build();
    }
}
