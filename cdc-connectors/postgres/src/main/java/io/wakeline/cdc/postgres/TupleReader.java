package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.PostgresText;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.spi.ChangeWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Reads the stream's changes to one table, for as long as its description holds. */
final class TupleReader {
    private final SourceState.KnownTable table;
    private final TableShape shape;
    private final TableSchema schema;
    private final Map<Long, TableShape.Partition> partitions;
    private final List<CatalogTable.Partition> attached;
    private final PostgresText.Parser[] parsers;
    private final boolean[] sent;
    private final int sentCount;
    private final boolean[] inOldRows;
    private final Map<Integer, Set<String>> naming = new HashMap<>();
    private final Map<Integer, EnumLabels> labels = new HashMap<>();
    private final RowBuilder builder;
    private final List<Attribute> changeable;
    private final boolean[] notNull;
    private final Set<Integer> nulled = new HashSet<>();

    /**
     * A row that does not fit its table's known definition. It has no message or cause, since those may contain a
     * value.
     */
    static final class UndecodableException extends RuntimeException {}

    /** Whether the table's shape is known to be the stream's, or is a guess for a table that is stale anyway. */
    enum Trust {
        EXACT,
        DOUBTED
    }

    TupleReader(SourceState.KnownTable table, @Nullable CatalogTable present, Trust trust) {
        this.table = table;
        this.shape = table.shape();
        this.schema = table.schema();
        this.partitions = (present == null ? shape : present.shape()).partitions();
        this.attached = present == null ? List.of() : ReloadReasons.attached(shape, present);
        this.builder = new RowBuilder(schema);
        this.changeable = trust == Trust.EXACT && present != null
                ? present.shape().columns().stream()
                        .filter(Attribute::hasChangeableType)
                        .toList()
                : List.of();
        int size = shape.columns().size();

        sentCount = (int) shape.columns().stream().filter(Attribute::sent).count();
        parsers = new PostgresText.Parser[size];
        sent = new boolean[size];
        notNull = new boolean[size];
        inOldRows = new boolean[size];
        for (int index = 0; index < size; index++) {
            Attribute column = shape.columns().get(index);
            parsers[index] = PgTypes.parserOf(column.type());
            sent[index] = column.sent();
            notNull[index] = trust == Trust.EXACT && column.declaration().notNull();
            if (present != null && !NamedObjects.typesIn(present, column).isEmpty()) {
                naming.put(index, NamedObjects.typesIn(present, column));
            }
            if (trust == Trust.EXACT && present != null && present.enums().containsKey(column.number())) {
                labels.put(index, present.enums().get(column.number()));
            }
            inOldRows[index] = shape.wholeRows() || shape.identity().contains(column.number());
        }
    }

    TableShape shape() {
        return shape;
    }

    TableSchema schema() {
        return schema;
    }

    /** Those of the catalog's columns that a {@link TypeWatch} has to watch. */
    List<Attribute> changeable() {
        return changeable;
    }

    /** The numbers of the columns that are declared NOT NULL, and were NULL in a new row. */
    Set<Integer> nulled() {
        return nulled;
    }

    boolean lacks(Relation partition) {
        return shape.partitioned() && !partitions.containsKey(partition.oid());
    }

    /** Whether each object that a new row names still has that name. */
    boolean namesHold(Row row, NamedObjects names, int xid) {
        return naming.isEmpty() || holds(row, naming, (cell, kinds) -> names.stillHolds(cell, kinds, xid));
    }

    /** Whether each enum label in a new row was in the catalog, under that name, when this reader was created. */
    boolean labelsHold(Row row, int xid) {
        return labels.isEmpty() || holds(row, labels, (cell, known) -> known.hold(cell.asText(), xid));
    }

    private static <T> boolean holds(Row row, Map<Integer, T> columns, BiPredicate<Cell, T> test) {
        return columns.entrySet().stream()
                .allMatch(column -> !row.cell(column.getKey()).hasValue()
                        || test.test(row.cell(column.getKey()), column.getValue()));
    }

    /** The stream describes a partition once, between its root and its first change. */
    void checkPartition(Relation partition, boolean mayBeGone, TableTracker tracker, ChangeWriter out) {
        if (!shape.partitioned()) {
            return;
        }
        List<String> identity = partition.fields().stream()
                .filter(Relation.Field::identifies)
                .map(Relation.Field::name)
                .toList();
        if (lacks(partition) && !mayBeGone) {
            // If the log knows the partition, its rows have already been marked stale.
            if (!shape.partitions().containsKey(partition.oid())
                    || tracker.keepsDroppedPartitions(schema.table())
                    || tracker.mayMissPartitions()) {
                tracker.distrust(schema.table(), "partition " + partition.name() + " came and went", out);
            }
        } else if (attached.stream().anyMatch(each -> each.oid() == partition.oid())) {
            out.stale(
                    schema.table(),
                    PartitionBounds.in(
                            table,
                            requireNonNull(partitions.get(partition.oid())).bounds()),
                    ReloadReasons.attachment(partition.name()));
        } else if (!partition.wholeRows() && (shape.wholeRows() || !identity.containsAll(schema.identity()))) {
            tracker.distrust(
                    schema.table(),
                    "the replica identity of partition " + partition.name() + " does not cover the table's",
                    out);
        }
    }

    /** Reads an old row, after its tag. */
    Row oldRow(ByteReader in) {
        try {
            return readOld(in);
        } catch (RuntimeException misfit) {
            throw new UndecodableException();
        }
    }

    /** Reads a new row, after its tag. */
    Row newRow(ByteReader in, @Nullable Row before) {
        try {
            return readNew(in, before);
        } catch (RuntimeException misfit) {
            throw new UndecodableException();
        }
    }

    private void requireCount(ByteReader in) {
        if ((in.readByte() << 8 | in.readByte()) != sentCount) {
            throw new UndecodableException();
        }
    }

    /** Outside the identity, a NULL in an old row only means that nothing was sent. */
    private Row readOld(ByteReader in) {
        requireCount(in);
        for (int index = 0; index < parsers.length; index++) {
            int tag = sent[index] ? in.readByte() : 'u';
            if (inOldRows[index] && tag != 'u') {
                readCell(tag, index, in);
            } else {
                in.skip(tag == 't' ? in.readInt() : 0);
                builder.addAbsent();
            }
        }
        return builder.build();
    }

    /**
     * The server omits a large value that an update did not change. It is taken from the old row, or else is absent.
     */
    private Row readNew(ByteReader in, @Nullable Row before) {
        requireCount(in);
        for (int index = 0; index < parsers.length; index++) {
            int tag = sent[index] ? in.readByte() : 'u';
            if (tag == 'n' && notNull[index]) {
                nulled.add(shape.columns().get(index).number());
            }
            if (tag != 'u') {
                readCell(tag, index, in);
            } else if (before != null) {
                builder.addCell(before.cell(index));
            } else {
                builder.addAbsent();
            }
        }
        return builder.build();
    }

    private void readCell(int tag, int index, ByteReader in) {
        if (tag == 'n') {
            builder.addNull();
        } else {
            int length = in.readInt();
            int start = in.skip(length);
            parsers[index].add(in.array(), start, start + length, builder);
        }
    }

    /** Builds the old row for an update that was sent without one because its identity did not change. */
    Row identityOf(Row row) {
        for (int index = 0; index < parsers.length; index++) {
            if (inOldRows[index]) {
                builder.addCell(row.cell(index));
            } else {
                builder.addAbsent();
            }
        }
        return builder.build();
    }
}
