package io.wakeline.cdc.iceberg.internal.rows;

import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.parquet.InternalReader;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads the rows of finished data files, with their positions. */
public final class ParquetRows {
    /** Readers know this field by its id. It gets a name that no column has. */
    private static final Types.NestedField POSITION =
            Types.NestedField.required(MetadataColumns.ROW_POSITION.fieldId(), "\0position", Types.LongType.get());

    /** Takes rows, and may keep or change their arrays. */
    public interface Visitor {
        void row(int position, @Nullable Object[] values) throws IOException;
    }

    private ParquetRows() {}

    /** Reads these fields of all rows that are not deleted. The filter only skips row groups, so the visitor may get rows that it excludes. */
    public static void readLive(RowFile file, List<Types.NestedField> fields, Expression filter, Visitor visitor)
            throws IOException {
        try (CloseableIterable<StructLike> rows =
                open(file, fields).filter(filter).build()) {
            for (StructLike row : rows) {
                int position = positionOf(row);
                if (!file.isDeleted(position)) {
                    visitor.row(position, valuesOf(row));
                }
            }
        }
    }

    /** Reads these fields of the rows at some positions, deleted or not. It opens only the row groups that have any of them. */
    static void readAt(RowFile file, List<Types.NestedField> fields, RoaringBitmap positions, Visitor visitor)
            throws IOException {
        int[] starts = file.groupStarts();
        for (int group = 0; group < starts.length; group++) {
            long last = positions.previousValue(group + 1 < starts.length ? starts[group + 1] - 1 : Integer.MAX_VALUE);
            if (last >= starts[group]) {
                try (CloseableIterable<StructLike> rows = openGroup(file, fields, group)) {
                    Iterator<StructLike> remaining = rows.iterator();
                    for (int position = starts[group]; position <= last; position++) {
                        StructLike row = remaining.next();
                        if (positions.contains(position)) {
                            visitor.row(position, valuesOf(row));
                        }
                    }
                }
            }
        }
    }

    static int[] groupStartsOf(RowFile file) throws IOException {
        int[] starts = new int[offsetsOf(file).size()];
        for (int group = 1; group < starts.length; group++) {
            try (CloseableIterable<StructLike> rows = openGroup(file, List.of(), group)) {
                starts[group] = positionOf(rows.iterator().next());
            }
        }
        return starts;
    }

    private static CloseableIterable<StructLike> openGroup(RowFile file, List<Types.NestedField> fields, int group) {
        List<Long> offsets = offsetsOf(file);
        long end = group + 1 < offsets.size()
                ? offsets.get(group + 1)
                : file.description().fileSizeInBytes();
        return open(file, fields)
                .split(offsets.get(group), end - offsets.get(group))
                .build();
    }

    /** A file whose writer recorded no offsets counts as one row group. */
    private static List<Long> offsetsOf(RowFile file) {
        List<Long> offsets = file.description().splitOffsets();
        return offsets == null || offsets.isEmpty() ? List.of(0L) : offsets;
    }

    private static Parquet.ReadBuilder open(RowFile file, List<Types.NestedField> fields) {
        Schema projection =
                new Schema(Stream.concat(fields.stream(), Stream.of(POSITION)).toList());
        Map<Integer, Object> lineage = new HashMap<>();
        lineage.put(MetadataColumns.ROW_ID.fieldId(), file.description().firstRowId());
        lineage.put(
                MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId(),
                file.description().dataSequenceNumber());
        return Parquet.read(file.storage().io().newInputFile(file.description()))
                .project(projection)
                .createReaderFunc(fileSchema -> InternalReader.create(projection, fileSchema, lineage));
    }

    private static int positionOf(StructLike row) {
        return Math.toIntExact(row.get(row.size() - 1, Long.class));
    }

    private static @Nullable Object[] valuesOf(StructLike row) {
        @Nullable Object[] values = new Object[row.size() - 1];
        for (int place = 0; place < values.length; place++) {
            values[place] = row.get(place, Object.class);
        }
        return values;
    }
}
