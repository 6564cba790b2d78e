package io.wakeline.cdc.postgres;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.io.ByteReader;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the stream's changes to one table, for as long as its description holds. */
final class TupleReader {
    private final TableShape shape;
    private final TableSchema schema;
    private final Set<Long> partitions;
    private final List<CatalogTable.Partition> attached;
    private final TextForms.Parser[] parsers;
    private final boolean[] sent;
    private final boolean[] inOldRows;
    private final RowBuilder builder;

    TupleReader(TableShape shape, TableSchema schema, @Nullable CatalogTable present) {
        this.shape = shape;
        this.schema = schema;
        this.partitions =
                (present == null ? shape : present.shape()).partitions().keySet();
        this.attached = present == null ? List.of() : Doubts.attached(shape, present);
        this.builder = new RowBuilder(schema);
        int size = shape.columns().size();
        parsers = new TextForms.Parser[size];
        sent = new boolean[size];
        inOldRows = new boolean[size];
        for (int index = 0; index < size; index++) {
            Attribute column = shape.columns().get(index);
            parsers[index] = TextForms.parserOf(column.type().kind());
            sent[index] = column.sent();
            inOldRows[index] = shape.wholeRows() || shape.identity().contains(column.number());
        }
    }

    TableSchema schema() {
        return schema;
    }

    /** The stream describes a partition once, between its root and its first change. */
    void checkPartition(Relation partition, boolean mayBeGone, ChangeWriter out) {
        if (!shape.partitioned()) {
            return;
        }
        List<String> identity = partition.fields().stream()
                .filter(Relation.Field::identifies)
                .map(Relation.Field::name)
                .toList();
        if (!partitions.contains(partition.oid()) && !mayBeGone) {
            out.stale(schema.table(), "partition " + partition.name() + " came and went");
        } else if (attached.stream().anyMatch(each -> each.oid() == partition.oid())) {
            out.stale(schema.table(), "partition " + partition.name() + " was attached, perhaps with rows");
        } else if (!partition.wholeRows() && (shape.wholeRows() || !identity.containsAll(schema.identity()))) {
            out.stale(
                    schema.table(),
                    "the replica identity of partition " + partition.name() + " does not cover the table's");
        }
    }

    void insert(ByteReader in, ChangeWriter out) {
        in.skip(1);
        out.insert(readNew(in, null));
    }

    void update(ByteReader in, ChangeWriter out) {
        if (in.readByte() == 'N') {
            // With no old row, the identity is unchanged.
            Row after = readNew(in, null);
            out.update(identityOf(after), after);
        } else {
            Row before = readOld(in);
            in.skip(1);
            out.update(before, readNew(in, before));
        }
    }

    void delete(ByteReader in, ChangeWriter out) {
        in.skip(1);
        out.delete(readOld(in));
    }

    /** Outside the identity, a NULL in an old row only means that nothing was sent. */
    private Row readOld(ByteReader in) {
        in.skip(2);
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

    /** A large value that an update left alone is not sent again. The old row has it, or nothing does. */
    private Row readNew(ByteReader in, @Nullable Row before) {
        in.skip(2);
        for (int index = 0; index < parsers.length; index++) {
            int tag = sent[index] ? in.readByte() : 'u';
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

    private Row identityOf(Row row) {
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
