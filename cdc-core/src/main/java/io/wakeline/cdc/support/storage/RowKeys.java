package io.wakeline.cdc.support.storage;

import com.google.common.hash.Hashing;
import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Makes a row store's keys for the rows of one schema. A row keeps its key when a column is renamed, widened or added.
 *
 * <pre>
 * u32 table, then for a table with a key, each of its cells:
 *   an integer       8 bytes, big-endian with the sign flipped, so that a table is filled and read in order
 *   anything else    as a row of that one cell, a decimal without its trailing zeros
 * and for any other table, 16 bytes of the SHA-256 of each cell that has a value: its column's id, and the same
 * </pre>
 */
public final class RowKeys {
    private static final int DIGEST_BYTES = 16;

    private final int table;
    private final boolean keyed;
    private final int[] indexes;
    private final RowBuilder[] builders;
    private final ByteWriter out = new ByteWriter();

    public RowKeys(int table, TableSchema schema) {
        this.table = table;
        this.keyed = hasKey(schema);
        this.indexes = (keyed
                        ? schema.key().stream().mapToInt(schema::indexOf)
                        : IntStream.range(0, schema.columns().size()))
                .toArray();
        this.builders = IntStream.of(indexes)
                .mapToObj(index -> new RowBuilder(TableSchema.builder(schema.table())
                        .columns(List.of(schema.columns().get(index)))
                        .build()))
                .toArray(RowBuilder[]::new);
    }

    public static boolean hasKey(TableSchema schema) {
        return !schema.key().isEmpty();
    }

    /** The ids of the key's columns. */
    public static List<Integer> identifying(TableSchema schema) {
        return schema.key().stream()
                .map(name -> schema.columns().get(schema.indexOf(name)))
                .map(Column::id)
                .toList();
    }

    /** Returns the prefix of all of a table's keys, which sorts before them all. */
    public static byte[] prefix(int table) {
        ByteWriter prefix = new ByteWriter(Integer.BYTES);
        prefix.writeInt(table);
        return prefix.toByteArray();
    }

    public byte[] of(Row row) {
        out.clear();
        out.writeInt(table);
        for (int place = 0; place < indexes.length; place++) {
            Cell cell = row.cell(indexes[place]);
            if (keyed) {
                write(cell, place);
            } else if (cell.hasValue()) {
                out.writeVarint(cell.column().id());
                write(cell, place);
            }
        }
        if (!keyed) {
            byte[] digest = Hashing.sha256()
                    .hashBytes(out.array(), Integer.BYTES, out.size() - Integer.BYTES)
                    .asBytes();
            out.truncate(Integer.BYTES);
            out.write(digest, 0, DIGEST_BYTES);
        }
        return out.toByteArray();
    }

    private void write(Cell cell, int place) {
        ValueKind kind = cell.kind();
        if (cell.hasValue()
                && !cell.isSpecial()
                && (kind == ValueKind.INT64 || kind == ValueKind.INT32 || kind == ValueKind.INT16)) {
            out.writeLong(cell.asLong() ^ Long.MIN_VALUE);
        } else if (keyed && cell.hasValue() && !cell.isSpecial() && kind == ValueKind.DECIMAL) {
            builders[place].add(cell.asDecimal().stripTrailingZeros()).build().writeTo(out);
        } else {
            builders[place].addCell(cell).build().writeTo(out);
        }
    }
}
