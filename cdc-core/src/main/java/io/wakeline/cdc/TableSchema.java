package io.wakeline.cdc;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A table's columns, key and related properties at one moment. Immutable. */
public final class TableSchema {
    private final TableName table;
    private final String registration;
    private final List<Column> columns;
    private final List<String> key;
    private final boolean deferrableKey;
    private final boolean eventsOnly;
    private final boolean wholeRows;
    private final List<String> identity;
    private final String beforeImageRemedy;
    private final List<FormerName> formerNames;
    private final List<Integer> withheldBackfills;
    private final List<Cascade> cascades;

    private final Placement placement;
    private final byte[] backfill;
    private final Map<String, Integer> indexes = new HashMap<>();
    private final ValueKind[] kinds;
    private volatile @Nullable TableSchema keySchema;
    private final Map<Class<?>, Bound> bindings = new ConcurrentHashMap<>();
    private final Map<Integer, ArrayColumn> arrays = new ConcurrentHashMap<>();

    private record Bound(@Nullable ObjectMapper mapper, RowBinding binding) {}

    /** A name that the column with this id had in an earlier schema. */
    public record FormerName(int id, String name) {}

    private TableSchema(Builder builder, byte[] backfill) {
        this.backfill = backfill;
        formerNames = builder.formerNames;
        withheldBackfills = builder.withheldBackfills;
        cascades = builder.cascades;
        table = builder.table;
        placement = builder.placement;
        registration = builder.registration;
        columns = List.copyOf(builder.columns);
        key = builder.key;
        deferrableKey = builder.deferrableKey;
        eventsOnly = builder.eventsOnly;
        wholeRows = builder.wholeRows;
        identity = builder.identity;
        beforeImageRemedy = builder.beforeImageRemedy;
        kinds = columns.stream().map(column -> column.type().kind()).toArray(ValueKind[]::new);
        for (Column column : columns) {
            if (indexes.put(column.name(), indexes.size()) != null) {
                throw new WakelineException("Table " + table + " would have two columns named " + column.name());
            }
        }
        key.forEach(this::indexOf);
        identity.forEach(this::indexOf);
    }

    /** Starts a schema for a table that is written {@code schema.table}. */
    public static Builder builder(String table) {
        return builder(TableName.parse(table));
    }

    /** Starts a schema with no columns. */
    public static Builder builder(TableName table) {
        return new Builder(table);
    }

    /** The table's name at the source, or the one that a map puts it {@linkplain ExtractionMap#into into}. */
    public TableName table() {
        return table;
    }

    /** Returns where a map has put the table's rows, and whether it keeps old rows. */
    public Placement placement() {
        return placement;
    }

    /** The name of the registration under which the table is captured. */
    public String registration() {
        return registration;
    }

    /** Returns the columns, in the order of a row's cells. */
    public List<Column> columns() {
        return columns;
    }

    /** The columns of the primary key, in the key's order; empty if there is none. */
    public List<String> key() {
        return key;
    }

    /**
     * Returns whether two rows may share a key: until their transaction ends or, if each partition has its own key,
     * permanently.
     */
    public boolean deferrableKey() {
        return deferrableKey;
    }

    /**
     * Whether the table is never loaded, so that its changes do not add up to its rows. A copy of such a table gets
     * only the inserts.
     */
    public boolean eventsOnly() {
        return eventsOnly;
    }

    /**
     * Whether the logger keeps the table's rows, so that each change has whole images and the changes always add up.
     */
    public boolean wholeRows() {
        return wholeRows;
    }

    /** The foreign keys whose effect on this table the source does not send. */
    public List<Cascade> cascades() {
        return cascades;
    }

    /** Returns the columns that a before image holds, or an empty list if the source sends whole old rows. */
    public List<String> identity() {
        return identity;
    }

    /** Returns whether the table has no key or identity, so that rows can be identified only by all their values. */
    public boolean keyless() {
        return key.isEmpty() && identity.isEmpty();
    }

    /** The statement that makes the source send whole old rows, or empty. */
    public String beforeImageRemedy() {
        return beforeImageRemedy;
    }

    /** Returns the earlier names of the columns that were renamed or dropped since the table was first logged. */
    public List<FormerName> formerNames() {
        return formerNames;
    }

    /**
     * Returns a row that holds, for each column added with a default, the value of the rows that predate the column.
     * All other cells are not present. {@link #toBuilder} does not copy the backfill, because it fits only these
     * columns.
     */
    public Row backfill() {
        return new Row(this, backfill);
    }

    /** Returns a copy with this {@link #backfill}. The logger calls this; sources need not. */
    public TableSchema withBackfill(Row values) {
        return new TableSchema(toBuilder(), values.as(this).packed());
    }

    /**
     * Returns the ids of the columns that have a {@link #backfill} value and that a map omits. Rows of this schema lack
     * those columns, but must not be assumed to hold the backfill value.
     */
    public List<Integer> withheldBackfills() {
        return withheldBackfills;
    }

    /**
     * Returns the zero-based index of the column with exactly this name. Throws a {@link RowMismatchException} if there
     * is none.
     */
    public int indexOf(String column) {
        Integer index = indexes.get(column);
        if (index == null) {
            throw new RowMismatchException("Table " + table + " has no column " + column + ". It has: "
                    + columns.stream().map(Column::name).collect(Collectors.joining(", ")));
        }
        return index;
    }

    /** The column with exactly this name. */
    public Column column(String name) {
        return columns.get(indexOf(name));
    }

    /**
     * Finds a column by a name that a user typed: the column with exactly this name or, failing that, the only one that
     * matches when letter case is ignored.
     */
    public Optional<Column> find(String name) {
        Integer exact = indexes.get(name);
        if (exact != null) {
            return Optional.of(columns.get(exact));
        }
        List<Column> similar = columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .toList();
        return similar.size() == 1 ? Optional.of(similar.get(0)) : Optional.empty();
    }

    /**
     * Returns the schema of {@link Change#key}: the primary key if before images contain it, and otherwise all the
     * columns that they contain.
     */
    public TableSchema keySchema() {
        TableSchema known = keySchema;
        if (known == null) {
            List<String> names = !key.isEmpty() && (identity.isEmpty() || identity.containsAll(key)) ? key : identity;
            Builder builder = builder(table);
            builder.columns(
                    names.isEmpty()
                            ? columns.stream()
                                    .filter(column -> !column.derived())
                                    .toList()
                            : names.stream()
                                    .map(name -> columns.get(indexOf(name)))
                                    .toList());
            known = builder.build();
            keySchema = known;
        }
        return known;
    }

    /** Returns a builder initialized from this schema, without its {@link #backfill}. */
    public Builder toBuilder() {
        Builder builder =
                builder(table).registration(registration).columns(columns).key(key);
        builder.deferrableKey = deferrableKey;
        builder.eventsOnly = eventsOnly;
        builder.wholeRows = wholeRows;
        builder.formerNames = formerNames;
        builder.withheldBackfills = withheldBackfills;
        builder.cascades = cascades;
        builder.placement = placement;
        return builder.identity(identity, beforeImageRemedy);
    }

    /**
     * Checks that rows of this schema can be converted to the type. Throws the exception that {@link Row#as(Class)}
     * would throw for every such row.
     */
    public void requireFits(Class<?> type) {
        binding(type, null);
    }

    /**
     * The columns whose cells have to be present for a row to be read as this type. It throws as {@link #requireFits}
     * does.
     */
    public List<String> columnsRequiredBy(Class<?> type) {
        return binding(type, null).requiredColumns();
    }

    @SuppressWarnings("ReferenceEquality") // Mappers have no other.
    RowBinding binding(Class<?> type, @Nullable ObjectMapper mapper) {
        Bound known = bindings.get(type);
        if (known == null || known.mapper() != mapper) {
            known = new Bound(mapper, new RowBinding(this, type, mapper));
            bindings.put(type, known);
        }
        return known.binding();
    }

    ArrayColumn array(int index) {
        return arrays.computeIfAbsent(index, unused -> new ArrayColumn(table, columns.get(index)));
    }

    ValueKind kind(int index) {
        return kinds[index];
    }

    boolean sameKinds(TableSchema other) {
        return Arrays.equals(kinds, other.kinds);
    }

    int size() {
        return kinds.length;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof TableSchema that
                        && table.equals(that.table)
                        && registration.equals(that.registration)
                        && columns.equals(that.columns)
                        && key.equals(that.key)
                        && deferrableKey == that.deferrableKey
                        && eventsOnly == that.eventsOnly
                        && wholeRows == that.wholeRows
                        && identity.equals(that.identity)
                        && formerNames.equals(that.formerNames)
                        && withheldBackfills.equals(that.withheldBackfills)
                        && cascades.equals(that.cascades)
                        && placement.equals(that.placement)
                        && Arrays.equals(backfill, that.backfill)
                        && beforeImageRemedy.equals(that.beforeImageRemedy));
    }

    @Override
    public int hashCode() {
        return 31 * table.hashCode() + kinds.length;
    }

    @Override
    public String toString() {
        return columns.stream()
                .map(column -> column.name() + " " + column.type())
                .collect(Collectors.joining(", ", table + "(", ")"));
    }

    /** Builds a schema. It starts with no columns, no key, and whole before images. */
    public static final class Builder {
        private final List<Column> columns = new ArrayList<>();
        private TableName table;
        private Placement placement;
        private String registration;
        private List<String> key = List.of();
        private boolean deferrableKey;
        private boolean eventsOnly;
        private boolean wholeRows;
        private List<String> identity = List.of();
        private String beforeImageRemedy = "";
        private List<FormerName> formerNames = List.of();
        private List<Integer> withheldBackfills = List.of();
        private List<Cascade> cascades = List.of();

        private Builder(TableName table) {
            this.table = table;
            this.placement = Placement.of(table);
            this.registration = table.toString();
        }

        /** Adds a nullable column with the next id. */
        public Builder column(String name, ValueKind kind) {
            return column(name, ColumnType.of(kind));
        }

        /** Adds a nullable column with the next id. */
        public Builder column(String name, ColumnType type) {
            int id = columns.stream().mapToInt(Column::id).reduce(0, Math::max) + 1;
            columns.add(new Column(id, name, type, true, null));
            return this;
        }

        /** Replaces all columns. */
        public Builder columns(List<Column> all) {
            columns.clear();
            columns.addAll(all);
            return this;
        }

        /** Sets the columns of the primary key, in the key's order. */
        public Builder key(String... names) {
            return key(List.of(names));
        }

        /** Sets the columns of the primary key, in the key's order. An empty list means no key. */
        public Builder key(List<String> names) {
            key = List.copyOf(names);
            return this;
        }

        /** Sets the foreign keys whose effect on this table the source does not send. */
        public Builder cascades(List<Cascade> all) {
            cascades = List.copyOf(all);
            return this;
        }

        /** Declares that two rows may share a key until their transaction ends. */
        public Builder deferrableKey() {
            deferrableKey = true;
            return this;
        }

        /**
         * Declares that before images hold only these columns. The remedy is the statement that would make them whole.
         */
        public Builder identity(List<String> names, String remedy) {
            identity = List.copyOf(names);
            beforeImageRemedy = remedy;
            return this;
        }

        /** Sets the name of the registration that captures the table. The logger calls this; sources need not. */
        public Builder registration(String name) {
            registration = name;
            return this;
        }

        /** Sets the earlier names of renamed and dropped columns. The logger calls this; sources need not. */
        public Builder formerNames(List<FormerName> names) {
            formerNames = List.copyOf(names);
            return this;
        }

        /** Marks the table as never loaded. The logger calls this; sources need not. */
        public Builder eventsOnly() {
            eventsOnly = true;
            return this;
        }

        /** Marks the table as logged with whole rows. The logger calls this; sources need not. */
        public Builder wholeRows() {
            wholeRows = true;
            return this;
        }

        /** Sets the table's name and placement in the target. Extraction maps call this; sources need not. */
        public Builder placed(TableName into, Placement how) {
            table = into;
            placement = how;
            return this;
        }

        Builder withheldBackfills(List<Integer> ids) {
            withheldBackfills = ids;
            return this;
        }

        /** Builds the schema. Throws if two columns share a name, or if the key names a column that does not exist. */
        public TableSchema build() {
            return new TableSchema(this, new byte[0]);
        }
    }
}
