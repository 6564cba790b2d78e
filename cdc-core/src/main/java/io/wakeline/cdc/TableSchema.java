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

/** The shape of a table at one moment. */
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

    /** Where a map has put the table's rows, and which of them it keeps. */
    public Placement placement() {
        return placement;
    }

    /** The name of the registration under which the table is captured. */
    public String registration() {
        return registration;
    }

    /** In the order of a row's cells. */
    public List<Column> columns() {
        return columns;
    }

    /** The columns of the primary key, in the key's order; empty if there is none. */
    public List<String> key() {
        return key;
    }

    /** Whether two rows may share a key: until their transaction ends or, where each partition has its own key, for good. */
    public boolean deferrableKey() {
        return deferrableKey;
    }

    /** Whether the table is never loaded, so that its changes do not add up to its rows. A copy of it gets only the inserts. */
    public boolean eventsOnly() {
        return eventsOnly;
    }

    /** Whether the logger keeps the table's rows, so that each change has whole images and the changes always add up. */
    public boolean wholeRows() {
        return wholeRows;
    }

    /** The foreign keys whose effect on this table the source does not send. */
    public List<Cascade> cascades() {
        return cascades;
    }

    /** The only columns that a before image holds; empty if the source sends whole old rows. */
    public List<String> identity() {
        return identity;
    }

    /** Whether nothing but all its values tells one row from another. */
    public boolean keyless() {
        return key.isEmpty() && identity.isEmpty();
    }

    /** The statement that makes the source send whole old rows, or empty. */
    public String beforeImageRemedy() {
        return beforeImageRemedy;
    }

    /** The names that columns have lost, by a rename or a drop, since the table was first logged. */
    public List<FormerName> formerNames() {
        return formerNames;
    }

    /**
     * For each column that was added with a default, the value that the rows from before it hold. Any other cell is not
     * present. {@link #toBuilder} leaves it behind, since it fits only these columns.
     */
    public Row backfill() {
        return new Row(this, backfill);
    }

    /** Set by the logger; a source need not. */
    public TableSchema withBackfill(Row values) {
        return new TableSchema(toBuilder(), values.as(this).packed());
    }

    /** The ids of the columns that a map leaves out and that have a {@link #backfill}, which does not hold for this schema's rows. */
    public List<Integer> withheldBackfills() {
        return withheldBackfills;
    }

    /** The place of the column with exactly this name. */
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

    /** The column that a user means: the one of exactly this name, or else the only one in another letter case. */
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

    /** The columns of {@link Change#key}: the key if before images hold it, else all that they hold. */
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

    /** Starts from this schema, without its {@link #backfill}. */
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

    /** Throws what {@link Row#as(Class)} would throw for every row of this schema. */
    public void requireFits(Class<?> type) {
        binding(type, null);
    }

    /** The columns whose cells have to be present for a row to be read as this type. It throws as {@link #requireFits} does. */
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

    /** Starts with no columns, no key, and whole before images. */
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

        /** The columns of the primary key, in the key's order. */
        public Builder key(String... names) {
            return key(List.of(names));
        }

        /** The same from a list. An empty one means no key. */
        public Builder key(List<String> names) {
            key = List.copyOf(names);
            return this;
        }

        /** The foreign keys whose effect on this table the source does not send. */
        public Builder cascades(List<Cascade> all) {
            cascades = List.copyOf(all);
            return this;
        }

        /** Says that two rows may share a key until their transaction ends. */
        public Builder deferrableKey() {
            deferrableKey = true;
            return this;
        }

        /** Says that before images hold only these columns, and which statement would make them whole. */
        public Builder identity(List<String> names, String remedy) {
            identity = List.copyOf(names);
            beforeImageRemedy = remedy;
            return this;
        }

        /** Set by the logger; a source need not. */
        public Builder registration(String name) {
            registration = name;
            return this;
        }

        /** Set by the logger; a source need not. */
        public Builder formerNames(List<FormerName> names) {
            formerNames = List.copyOf(names);
            return this;
        }

        /** Set by the logger; a source need not. */
        public Builder eventsOnly() {
            eventsOnly = true;
            return this;
        }

        /** Set by the logger; a source need not. */
        public Builder wholeRows() {
            wholeRows = true;
            return this;
        }

        /** Set by a map; a source need not. */
        public Builder placed(TableName into, Placement how) {
            table = into;
            placement = how;
            return this;
        }

        Builder withheldBackfills(List<Integer> ids) {
            withheldBackfills = ids;
            return this;
        }

        /** Throws if two columns share a name, or the key names a column that is not there. */
        public TableSchema build() {
            return new TableSchema(this, new byte[0]);
        }
    }
}
