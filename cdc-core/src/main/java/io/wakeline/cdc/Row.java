package io.wakeline.cdc;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One image of a table's row: packed bytes that are decoded when a cell is read. Immutable and thread-safe. */
public final class Row implements Iterable<Cell> {
    private static final byte[] NOTHING = {};

    private final TableSchema schema;
    private final byte[] bytes;
    private @Nullable Offsets offsets;

    /** The final field makes the array safe to publish through a race. */
    private static final class Offsets {
        final int[] starts;

        Offsets(int[] starts) {
            this.starts = starts;
        }
    }

    Row(TableSchema schema, byte[] bytes) {
        this.schema = schema;
        this.bytes = bytes;
    }

    /** Creates a row from one value per column, in the types that {@link RowBuilder#add} accepts. */
    public static Row of(TableSchema schema, @Nullable Object... values) {
        RowBuilder builder = new RowBuilder(schema);
        for (Object value : values) {
            builder.add(value);
        }
        return builder.build();
    }

    /** A row with no cell present. */
    public static Row empty(TableSchema schema) {
        return new Row(schema, NOTHING);
    }

    /** Reads what {@link #writeTo} wrote for a row of the same column types. */
    public static Row readFrom(ByteReader in, TableSchema schema) {
        return new Row(schema, in.readSized());
    }

    /** Appends the packed form, after its length. */
    public void writeTo(ByteWriter out) {
        out.writeSized(bytes);
    }

    /** Returns the same cells under another schema, whose columns must have the same kinds in the same order. */
    public Row as(TableSchema other) {
        if (!schema.sameKinds(other)) {
            throw new WakelineException("A row of " + schema + " does not fit " + other);
        }
        return new Row(other, bytes);
    }

    /**
     * Converts this row to a record or a bean, or to a single value if it has one column. Each component is filled from
     * the column of the same name, where {@code unitPrice} matches {@code unit_price}. Other columns are ignored. The
     * matching is done once per schema.
     *
     * @throws RowMismatchException if a value would be rounded or truncated, or a cell that is not present would be
     *     mistaken for null. The message names the column and the component. Declare a component as {@link Sent} if its
     *     cell may be missing
     */
    @SuppressWarnings("unchecked") // Class.cast would refuse a primitive type.
    public <T> T as(Class<T> type) {
        return (T) schema.binding(type, null).read(this);
    }

    /**
     * Like {@link #as(Class)}, but reads JSON columns with your own mapper. Reuse one mapper, because the matching is
     * redone whenever the mapper changes.
     */
    @SuppressWarnings("unchecked") // As above.
    public <T> T as(Class<T> type, ObjectMapper json) {
        return (T) schema.binding(type, json).read(this);
    }

    /** Returns the schema that the table had when this row was written. */
    public TableSchema schema() {
        return schema;
    }

    /** The cell of the column with exactly this name. Throws a {@link RowMismatchException} if there is none. */
    public Cell cell(String column) {
        return cell(schema.indexOf(column));
    }

    /** Returns the cell at this zero-based column index. */
    public Cell cell(int index) {
        Offsets known = offsets;
        if (known == null) {
            known = new Offsets(RowFormat.offsets(schema, bytes));
            offsets = known;
        }
        return new Cell(schema, index, bytes, known.starts[index], known.starts[index + 1]);
    }

    /**
     * Returns the cell for a column of another schema of this table, if this row has
     * {@linkplain Column#isSameAs the same column} and its cell is present.
     */
    public Optional<Cell> find(Column column) {
        for (int index = 0; index < schema.size(); index++) {
            if (schema.columns().get(index).isSameAs(column)) {
                return Optional.of(cell(index)).filter(Cell::isPresent);
            }
        }
        return Optional.empty();
    }

    /** Whether every cell that the source ever sends is present. */
    public boolean isWhole() {
        for (int index = 0; index < schema.size(); index++) {
            if (RowFormat.state(bytes, index) == RowFormat.ABSENT
                    && schema.columns().get(index).sent()) {
                return false;
            }
        }
        return true;
    }

    /** Returns this row with its missing cells filled in from an earlier image of the same schema. */
    public Row over(Row earlier) {
        if (isWhole()) {
            return this;
        }
        RowBuilder merged = new RowBuilder(schema);
        for (int index = 0; index < schema.size(); index++) {
            merged.addCell((cell(index).isPresent() ? this : earlier).cell(index));
        }
        return merged.build();
    }

    /** Short for {@code cell(column).value()}. */
    public @Nullable Object value(String column) {
        return cell(column).value();
    }

    /**
     * Returns a copy with another value in one column. The value has one of the types that {@link RowBuilder#add}
     * accepts.
     */
    public Row with(String column, @Nullable Object value) {
        int changed = schema.indexOf(column);
        RowBuilder builder = new RowBuilder(schema);
        for (int index = 0; index < schema.size(); index++) {
            builder.add(index == changed ? value : cell(index));
        }
        return builder.build();
    }

    byte[] packed() {
        return bytes;
    }

    /** Returns the size of the packed form, in bytes. */
    public int size() {
        return bytes.length;
    }

    /** Whether no cell is present. */
    public boolean isEmpty() {
        return bytes.length == 0;
    }

    /** The cells that are present, by column name, in column order. NULL is a null value. */
    public Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (Cell cell : this) {
            if (cell.isPresent()) {
                values.put(cell.column().name(), cell.value());
            }
        }
        return values;
    }

    /** Iterates over all cells in column order, including those that are not present. */
    @Override
    public Iterator<Cell> iterator() {
        return new Iterator<>() {
            private int index;
            private int start = RowFormat.stateBytes(schema.size());

            @Override
            public boolean hasNext() {
                return index < schema.size();
            }

            @Override
            public Cell next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                int end = RowFormat.end(schema, index, bytes, start);
                Cell cell = new Cell(schema, index++, bytes, start, end);
                start = end;
                return cell;
            }
        };
    }

    /** Rows are equal if they have the same table, the same column kinds and the same cells. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Row that
                && Arrays.equals(bytes, that.bytes)
                && schema.table().equals(that.schema.table())
                && schema.sameKinds(that.schema);
    }

    @Override
    public int hashCode() {
        return 31 * schema.table().hashCode() + Arrays.hashCode(bytes);
    }

    /** Returns the present cells as text. The result exposes row data, so take care when logging it. */
    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "{", "}");
        for (Cell cell : this) {
            if (cell.isPresent()) {
                text.add(cell.column().name() + "=" + cell);
            }
        }
        return text.toString();
    }
}
