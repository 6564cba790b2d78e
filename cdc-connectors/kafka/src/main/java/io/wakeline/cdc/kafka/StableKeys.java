package io.wakeline.cdc.kafka;

import com.google.common.base.Suppliers;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.UnfitValueException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the bytes of each row's key the same across schema changes, since Kafka identifies a row only by those bytes. A
 * key is written in the oldest layout that can hold its value, with the column names, types and defaults of that time.
 * A layout is added only for a value that no earlier layout can hold, so adding one changes no existing key.
 */
final class StableKeys {
    /** A key in its layout. */
    @SuppressWarnings("ArrayRecordComponent") // Only passed on, and never compared.
    record Key(Row row, byte[] bytes, MessageFormat.Keys encoder) {
        List<Header> asHeaders(String which, Change change) {
            return encoder.pointingTo(which, row, change);
        }
    }

    private record Candidate(Route.KeyLayout layout, Supplier<MessageFormat.Keys> encoder) {
        /** False once the sink's format, or the registry's id of the schema, has changed. */
        boolean isWrittenAsBefore() {
            return Arrays.equals(encoder.get().prefix(), layout.prefix());
        }
    }

    private final TableSchema current;
    private final String instance;
    private final BiFunction<TableSchema, byte[], MessageFormat.Keys> encoders;
    private final Consumer<List<Route.KeyLayout>> store;
    private final Position from;
    private final List<Route.KeyLayout> layouts;
    private final List<Candidate> candidates = new ArrayList<>();
    private int verified;

    /**
     * Creates the keys of one table, for use until its schema changes or it is truncated.
     *
     * @param current the key's columns; none if the table's messages have no key
     * @param from the position of the first change to encode
     * @param encoders returns the encoder for a key schema, given that schema's earlier prefix, if any
     */
    StableKeys(
            TableSchema current,
            Position from,
            String instance,
            List<Route.KeyLayout> stored,
            BiFunction<TableSchema, byte[], MessageFormat.Keys> encoders,
            Consumer<List<Route.KeyLayout>> store) {
        this.current = current;
        this.from = from;
        this.instance = instance;
        this.encoders = encoders;
        this.store = store;
        this.layouts = new ArrayList<>(stored);
        for (Route.KeyLayout layout : stored) {
            if (!layout.hasEndedBefore(from) && hasColumnsOf(layout.schema())) {
                candidates.add(new Candidate(
                        layout, Suppliers.memoize(() -> encoders.apply(layout.schema(), layout.prefix()))));
            }
        }
    }

    /**
     * Refuses a change whose row may have been sent under a key with other columns, as after a change of the replica
     * identity. That cannot happen if the logger reloads the table: it then retires the old keys with deletes or a
     * truncate, or marks the change as stale.
     */
    void requireSameColumns(Change change) {
        if (candidates.isEmpty()
                && !(change.stale()
                        || change.schema().wholeRows()
                        || change.schema().eventsOnly())
                && hadKeysBefore(change)) {
            throw keysWouldMove("its key has other columns or types now");
        }
    }

    boolean hadKeysBefore(Change change) {
        return layoutsInUse().anyMatch(layout -> layout.isOlderThan(change));
    }

    Key encode(Row key, Change change) {
        for (int index = 0; hasVerified(index, change); index++) {
            Candidate candidate = candidates.get(index);
            TableSchema schema = candidate.layout().schema();
            Row row = convert(key, schema);
            try {
                if (row != null) {
                    MessageFormat.Keys encoder = candidate.encoder().get();
                    return new Key(row, encoder.encode(row, change), encoder);
                }
            } catch (UnfitValueException needsWiderLayout) {
                // Try the next layout. For example, a time may have more digits than its column once had.
            }
        }
        MessageFormat.Keys encoder = encoders.apply(current, new byte[0]);
        Key encoded = new Key(key, encoder.encode(key, change), encoder);
        Route.KeyLayout layout = new Route.KeyLayout(current, encoder.prefix(), change);
        layouts.add(layout);
        store.accept(layouts);
        candidates.add(new Candidate(layout, () -> encoder));
        return encoded;
    }

    /**
     * Matches this table's keys in a shared topic. Version 0.2.0 stored no layouts, so the current layout matches too.
     */
    Predicate<byte[]> ownKeys() {
        List<byte[]> prefixes = Stream.concat(layoutsInUse().map(Route.KeyLayout::prefix), Stream.of(currentPrefix()))
                .filter(prefix -> prefix.length > 0)
                .toList();
        return key -> prefixes.stream()
                .anyMatch(prefix ->
                        key.length >= prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length));
    }

    /**
     * Returns the layouts to store after a truncate. Usable layouts stay, so that reloaded rows keep their keys. The
     * others are marked as ended, and are kept for a replay from before the truncate.
     */
    List<Route.KeyLayout> after(Change truncate) {
        Set<Route.KeyLayout> usable = candidates.stream()
                .filter(candidate -> current.columns().isEmpty() || candidate.isWrittenAsBefore())
                .map(Candidate::layout)
                .collect(Collectors.toSet());
        List<Route.KeyLayout> next = new ArrayList<>(layouts);
        next.replaceAll(
                layout -> !usable.contains(layout) && !layout.hasEndedBefore(from) && layout.isOlderThan(truncate)
                        ? layout.endedBy(truncate)
                        : layout);
        if (usable.isEmpty()) {
            next.add(new Route.KeyLayout(current, currentPrefix(), truncate));
        }
        return next;
    }

    private Stream<Route.KeyLayout> layoutsInUse() {
        return layouts.stream().filter(layout -> !layout.schema().columns().isEmpty() && !layout.hasEndedBefore(from));
    }

    private byte[] currentPrefix() {
        byte[] none = new byte[0];
        return current.columns().isEmpty()
                ? none
                : encoders.apply(current, none).prefix();
    }

    /** Whether there is a candidate at this index. Each is checked at its first use, since that may ask the registry. */
    private boolean hasVerified(int index, Change change) {
        while (index == verified && index < candidates.size()) {
            Candidate candidate = candidates.get(index);
            if (candidate.isWrittenAsBefore()) {
                verified++;
            } else if (candidate.layout().isOlderThan(change)) {
                throw keysWouldMove("the sink's format or its schema registry has changed");
            } else {
                layouts.remove(candidates.remove(index).layout());
                store.accept(layouts);
            }
        }
        return index < candidates.size();
    }

    private TableRefusedException keysWouldMove(String reason) {
        return new TableRefusedException("The Kafka keys of " + current.table()
                + " would differ from those already sent, because " + reason
                + ". To have the rows sent under new keys, run: "
                + Remedies.reloadFor(instance, List.of(current.table())));
    }

    /**
     * Matches key columns by id, which survives a rename, or by name, which survives replacing the column or table with
     * a copy.
     */
    private boolean hasColumnsOf(TableSchema earlier) {
        return earlier.columns().size() == current.columns().size()
                && IntStream.range(0, earlier.columns().size()).allMatch(index -> {
                    Column then = earlier.columns().get(index);
                    Column now = current.columns().get(index);
                    return ((then.id() == now.id() && now.id() != Column.IN_DOUBT)
                                    || then.name().equals(now.name()))
                            && (then.type().widensTo(now.type()) || now.type().widensTo(then.type()));
                });
    }

    /** Converts a key to an earlier layout. Returns null if a value is out of range there. */
    private @Nullable Row convert(Row key, TableSchema earlier) {
        RowBuilder row = new RowBuilder(earlier);
        for (int index = 0; index < earlier.columns().size(); index++) {
            Cell cell = key.cell(index);
            ColumnType type = earlier.columns().get(index).type();
            boolean ordinary = cell.hasValue() && !cell.isSpecial();
            if (ordinary && !type.equals(current.columns().get(index).type()) && !isInRange(cell, type)) {
                return null;
            } else if (ordinary && cell.kind() != type.kind()) {
                row.addLong(cell.asLong());
            } else {
                row.addCell(cell);
            }
        }
        return row.build();
    }

    private static boolean isInRange(Cell cell, ColumnType type) {
        if (type.kind() == ValueKind.DECIMAL && type.precision() != ColumnType.UNLIMITED) {
            BigDecimal value = cell.asDecimal();
            return value.abs().compareTo(BigDecimal.ONE.scaleByPowerOfTen(type.precision() - type.scale())) < 0;
        }
        return switch (type.kind()) {
            case INT16 -> cell.asLong() == (short) cell.asLong();
            case INT32 -> cell.asLong() == (int) cell.asLong();
            default -> true;
        };
    }
}
