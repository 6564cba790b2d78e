package io.wakeline.cdc.mysql;

import io.wakeline.cdc.TableName;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Predicate;

/** The event that describes a table before its rows. With full metadata it has names, keys, signs, collations and labels too. */
final class TableMap {
    private static final int SIGNS = 1;
    private static final int USUAL_COLLATION = 2;
    private static final int COLLATIONS = 3;
    private static final int NAMES = 4;
    private static final int SET_LABELS = 5;
    private static final int ENUM_LABELS = 6;
    private static final int KEY = 8;
    private static final int KEY_WITH_PREFIXES = 9;
    private static final int USUAL_COLLATION_OF_LABELS = 10;
    private static final int COLLATIONS_OF_LABELS = 11;

    private final TableName name;
    private final List<WireColumn> columns = new ArrayList<>();
    private final BitSet nullable;
    private final Map<Integer, byte[]> fields = new HashMap<>();

    /** Reads from after the table's id and flags. Throws {@link IllegalArgumentException} if a column's type is not known. */
    TableMap(Wire in) {
        name = nameOf(in);
        byte[] codes = in.take(in.packed());
        Wire metadata = in.slice(in.packed());
        for (byte code : codes) {
            columns.add(WireColumn.read(code & 0xff, metadata));
        }
        nullable = BitSet.valueOf(in.take((codes.length + 7) / Byte.SIZE));
        while (in.remaining() > 0) {
            fields.put(in.u8(), in.take(in.packed()));
        }
        int names = names().size();
        if (names != 0 && names != codes.length) {
            throw Wire.malformed("the map of " + name + " has " + names + " names for " + codes.length + " columns");
        }
    }

    static TableName nameOf(Wire in) {
        String schema = in.text(in.u8());
        in.skip(1);
        String table = in.text(in.u8());
        in.skip(1);
        return new TableName(schema, table);
    }

    TableName name() {
        return name;
    }

    List<WireColumn> columns() {
        return columns;
    }

    /** Without full metadata, it has none. */
    List<String> names() {
        List<String> names = new ArrayList<>();
        for (Wire in = field(NAMES); in.remaining() > 0; ) {
            names.add(in.text(in.packed()));
        }
        return names;
    }

    /** MariaDB keeps the hash of a long unique key in a column that no statement can see. */
    int visibleColumns() {
        List<String> names = names();
        int count = columns.size();
        while (!names.isEmpty() && count > 1 && names.get(count - 1).matches("DB_ROW_HASH_\\d+")) {
            count--;
        }
        return count;
    }

    /** The labels of an {@code ENUM} or a {@code SET}, in its own character set. Without full metadata, it has none. */
    List<byte[]> labels(int column) {
        int code = columns.get(column).code();
        List<byte[]> labels = new ArrayList<>();
        Wire in = field(code == WireColumn.ENUM ? ENUM_LABELS : SET_LABELS);
        for (int before = rank(column, other -> other.code() == code); before >= 0 && in.remaining() > 0; before--) {
            labels.clear();
            for (int count = in.packed(); count > 0; count--) {
                labels.add(in.take(in.packed()));
            }
        }
        return labels;
    }

    /** The table as this event alone shows it, with no ids. It needs full metadata. */
    TableSpec describe(Flavor flavor, IntFunction<String> charsets) {
        List<String> names = names();
        List<ColumnSpec> specs = new ArrayList<>();
        for (int index = 0; index < visibleColumns(); index++) {
            WireColumn column = columns.get(index);
            String charset = column.hasLabels()
                    ? charsets.apply(collation(
                            rank(index, WireColumn::hasLabels), USUAL_COLLATION_OF_LABELS, COLLATIONS_OF_LABELS))
                    : column.isString(flavor)
                            ? charsets.apply(collation(
                                    rank(index, other -> other.isString(flavor)), USUAL_COLLATION, COLLATIONS))
                            : "";
            DataType plain = column.type(charset.equals(Charsets.BINARY));
            int number = rank(index, WireColumn::isNumber);
            boolean unsigned = column.isNumber() && column.code() != WireColumn.YEAR && isUnsigned(number);
            DataType type =
                    new DataType(plain.name(), unsigned, plain.length(), plain.scale(), "", List.of()).in(charset);
            specs.add(ColumnSpec.of(names.get(index), type, nullable.get(index), ""));
        }
        List<String> key = new ArrayList<>();
        for (Wire in = field(KEY); in.remaining() > 0; ) {
            key.add(keyColumn(names, in.packed()));
        }
        for (Wire in = field(KEY_WITH_PREFIXES); in.remaining() > 0; in.packed()) {
            key.add(keyColumn(names, in.packed()));
        }
        return new TableSpec(name, specs, key, List.of(), "", 0);
    }

    /** Each numeric column has one bit, starting at the highest. */
    private boolean isUnsigned(int rank) {
        Wire signs = field(SIGNS);
        signs.skip(rank / Byte.SIZE);
        return (signs.u8() << rank % Byte.SIZE & 0x80) != 0;
    }

    private String keyColumn(List<String> names, int index) {
        if (index >= names.size()) {
            throw Wire.malformed("the map of " + name + " has a key of a column that it lacks");
        }
        return names.get(index);
    }

    /** Collations are listed either one per column, or as a default followed by (index, collation) exceptions. */
    private int collation(int rank, int ofUsual, int ofAll) {
        Wire in = field(fields.containsKey(ofAll) ? ofAll : ofUsual);
        int collation = in.packed();
        for (int place = 1; in.remaining() > 0; place++) {
            boolean wanted = (fields.containsKey(ofAll) ? place : in.packed()) == rank;
            int next = in.packed();
            collation = wanted ? next : collation;
        }
        return collation;
    }

    /** How many columns of some sort come before this one. */
    private int rank(int column, Predicate<WireColumn> sort) {
        return (int) columns.subList(0, column).stream().filter(sort).count();
    }

    private Wire field(int type) {
        return new Wire(fields.getOrDefault(type, new byte[0]));
    }
}
