package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Defines how a consumer sees the tables that this map matches: which rows and columns, under which names, and with
 * which added columns. Immutable: each configuration method returns a new map. Columns are always identified by their
 * names at the source.
 */
public final class ExtractionMap {
    /** How an update is delivered. */
    public enum ImageType {
        /** As one change. */
        AI,
        /** As a delete of the old row and an insert of the new one. Needs whole before images. */
        BA
    }

    private final String subject;
    private final Predicate<TableSchema> tables;
    private String name = "";
    private List<String> columns = List.of();
    private List<String> dropped = List.of();
    private Map<String, String> renames = Map.of();
    private List<String> textColumns = List.of();
    private Map<String, Integer> lengths = Map.of();
    private @Nullable List<String> zeroDates;
    private @Nullable List<String> beforeImages;
    private @Nullable List<String> changeIndicators;
    private boolean captureColumns;
    private ImageType imageType = ImageType.AI;
    private List<RowCondition> conditions = List.of();
    private Destination destination = Destination.SAME;

    private ExtractionMap(String subject, Predicate<TableSchema> tables) {
        this.subject = subject;
        this.tables = tables;
    }

    /** Returns the default map for a table or pattern, which delivers every column as it was logged. */
    public static ExtractionMap of(String tables) {
        TablePattern pattern = TablePattern.parse(tables);
        return new ExtractionMap(pattern.toString(), schema -> pattern.matches(schema.table()));
    }

    /**
     * Returns the default map for every table captured under this registration name, both in the registration's own
     * schema and in those that a group definition's {@code SCHEMA} statements add.
     */
    public static ExtractionMap ofRegistration(String name) {
        NamePattern pattern = NamePattern.parse(name);
        return new ExtractionMap("registration " + name, schema -> pattern.matches(schema.registration()));
    }

    /** Gives the map a name that include and exclude lists can match. */
    public ExtractionMap named(String newName) {
        return with(copy -> copy.name = newName);
    }

    /** Returns the map's name, or an empty string if it has none. */
    public String name() {
        return name;
    }

    /**
     * Keeps only these columns, in this order. If a key column is omitted, consumers see the table as having no key.
     */
    public ExtractionMap columns(String... names) {
        if (names.length == 0) {
            throw new ConfigurationException("The column list of " + this + " is empty");
        }
        return with(copy -> copy.columns = List.of(names));
    }

    /** Omits these columns, even after they are renamed at the source. */
    public ExtractionMap without(String... names) {
        return with(copy -> copy.dropped = concat(dropped, names));
    }

    /** Delivers a column under another name. All other settings still use the source's name. */
    public ExtractionMap rename(String column, String newName) {
        Map<String, String> more = new LinkedHashMap<>(renames);
        more.put(column, newName);
        return with(copy -> copy.renames = more);
    }

    /** Delivers these columns as {@linkplain Cell#asText text}, for a target that cannot hold some of their values. */
    public ExtractionMap asText(String... names) {
        return with(copy -> copy.textColumns = concat(textColumns, names));
    }

    /**
     * Delivers NULL in place of MySQL's zero date, {@code 0000-00-00}, in these columns or, if none is given, in every
     * date and timestamp outside the key. Those columns lose their {@code NOT NULL}. A date such as {@code 2020-00-00}
     * stays as it is.
     */
    public ExtractionMap zeroDatesAsNull(String... names) {
        return with(copy -> copy.zeroDates = List.of(names));
    }

    /**
     * Limits a column to this many characters, or bytes if it is binary, for a target with fixed-length records. A
     * column that is neither text nor binary is delivered as text. A longer value stops the consumer; it is never
     * truncated.
     */
    public ExtractionMap length(String column, int length) {
        if (length <= 0) {
            throw new ConfigurationException("The length of column " + column + " in " + this + " must be above zero");
        }
        Map<String, Integer> more = new LinkedHashMap<>(lengths);
        more.put(column, length);
        return with(copy -> copy.lengths = more);
    }

    /**
     * Adds {@code DTL__BI_<column>}, the value before an update, for these columns, or for all if none is given. Needs
     * whole before images.
     */
    public ExtractionMap withBeforeImages(String... names) {
        return with(copy -> copy.beforeImages = List.of(names));
    }

    /**
     * Adds {@code DTL__CI_<column>}, which is Y if an update changed the column and N if not, for these columns, or for
     * all if none is given. Needs whole before images.
     */
    public ExtractionMap withChangeIndicators(String... names) {
        return with(copy -> copy.changeIndicators = List.of(names));
    }

    /** Adds the six {@code DTL__CAPX} columns, which give a change's position, transaction, time and action. */
    public ExtractionMap withCaptureColumns() {
        return with(copy -> copy.captureColumns = true);
    }

    /** Sets whether an update is delivered as one change, or as a delete and an insert. */
    public ExtractionMap imageType(ImageType type) {
        return with(copy -> copy.imageType = type);
    }

    /** Keeps only the rows in which this column holds one of these values. See {@link #where(RowCondition)}. */
    public ExtractionMap where(String column, Object... values) {
        return where(RowCondition.oneOf(column, Arrays.asList(values)));
    }

    /**
     * Keeps only the rows that meet this condition, and all conditions added earlier. An update that makes a row start
     * matching is delivered as an insert, and one that makes it stop matching as a delete. Needs whole before images,
     * unless the column is in the key.
     */
    public ExtractionMap where(RowCondition condition) {
        return with(copy -> copy.conditions =
                Stream.concat(conditions.stream(), Stream.of(condition)).toList());
    }

    /**
     * Delivers the table under another name. Several tables can be merged under one name if their
     * {@linkplain #tag tags} differ.
     */
    public ExtractionMap into(String table) {
        return to(new Destination(
                Optional.of(TableName.parse(table)),
                destination.tags(),
                destination.softDeletes(),
                destination.history()));
    }

    /**
     * Adds a constant text column at the front of the key, after any tags added earlier. In the value, {@code $schema}
     * and {@code $table} are replaced by the source's schema name and table name. A truncate or a reload then replaces
     * only the rows with these tags.
     */
    public ExtractionMap tag(String column, String value) {
        return to(destination.withTag(column, value));
    }

    /**
     * Keeps deleted rows, with the time of deletion in {@value Placement#DELETED}. Needs a {@code TableSink} and
     * {@code wholeRows}.
     */
    public ExtractionMap softDeletes() {
        return to(new Destination(destination.into(), destination.tags(), true, destination.history()));
    }

    /**
     * Keeps each committed version of a row, valid from {@value Placement#FROM} to {@value Placement#TO}. Needs a
     * {@code TableSink} and {@code wholeRows}.
     *
     * @param names the columns whose change starts a new version, or none for all columns. A change to any other column
     *     overwrites the current version
     */
    public ExtractionMap history(String... names) {
        return to(new Destination(
                destination.into(), destination.tags(), destination.softDeletes(), Optional.of(List.of(names))));
    }

    /** Returns the table set by {@link #into(String)}, if any. */
    public Optional<TableName> into() {
        return destination.into();
    }

    /** Returns the name under which this map delivers a source table. */
    public TableName nameOf(TableName source) {
        return destination.tableOf(source);
    }

    /** Returns whether this map has a {@link #tag}. */
    public boolean hasTags() {
        return !destination.tags().isEmpty();
    }

    /** Returns whether this map keeps old rows, through {@link #history} or {@link #softDeletes}. */
    public boolean keepsRows() {
        return destination.keepsRows();
    }

    /**
     * Returns a digest of the settings whose change requires a reload: the row conditions and, if the map merges tables
     * or keeps old rows, the columns that it omits or delivers as text. Empty for a map that copies all rows as they
     * are.
     */
    public String rowsDigest() {
        List<String> meanings = conditions.stream()
                .map(each -> each.meaning().toString())
                .sorted()
                .toList();
        return !destination.isPlain()
                ? digest(List.of(meanings, dropped, textColumns))
                : meanings.isEmpty() ? "" : digest(meanings);
    }

    /**
     * Returns a digest of where this map puts a table's rows and whether it keeps old ones. Empty if it copies the
     * table as it is.
     */
    public String placementDigest(TableName source) {
        return destination.isPlain() && nameOf(source).equals(source)
                ? ""
                : digest(List.of(
                        nameOf(source),
                        destination.tagsOf(source),
                        destination.softDeletes(),
                        destination.history().isPresent()));
    }

    /** Returns whether this map has a row condition. */
    public boolean filtersRows() {
        return !conditions.isEmpty();
    }

    /** Returns whether this map omits any columns. */
    public boolean withholds() {
        return !columns.isEmpty() || !dropped.isEmpty();
    }

    /** Whether this map applies to the table. */
    public boolean matches(TableSchema schema) {
        return tables.test(schema);
    }

    /**
     * Validates this map against the current schemas of the tables that it matches, and returns the problems, such as a
     * column that none of the tables has, or before images that the source does not send.
     */
    public List<String> problems(List<TableSchema> present) {
        List<String> problems = new ArrayList<>();
        for (TableSchema schema : present) {
            MappingPlan plan = plan(schema, schema);
            problems.addAll(plan.problems());
            plan.missingBeforeImages().ifPresent(problems::add);
            plan.filter().missingBeforeImages().ifPresent(problems::add);
            if (keepsRows() && !schema.wholeRows()) {
                problems.add("Map " + this + " keeps "
                        + (destination.history().isPresent() ? "the history" : "the deleted rows") + " of "
                        + schema.table() + ", which needs whole rows. Register the table with "
                        + Remedies.wholeRows(schema.table()));
            }
        }
        Stream.of(
                        dropped,
                        renames.keySet(),
                        textColumns,
                        lengths.keySet(),
                        Objects.requireNonNullElse(zeroDates, List.<String>of()))
                .flatMap(Collection::stream)
                .filter(column -> !present.isEmpty()
                        && present.stream()
                                .allMatch(schema -> schema.find(column).isEmpty()
                                        && schema.formerNames().stream()
                                                .noneMatch(
                                                        former -> former.name().equalsIgnoreCase(column))))
                .forEach(column -> problems.add(MappingPlan.unknownColumn(toString(), column, present.get(0))));
        return problems;
    }

    /**
     * Binds this map to one of a table's logged schemas. Column names are also looked up in the table's current schema,
     * so that the map also applies to changes logged before a column was added or renamed.
     */
    public TableMapping bind(TableSchema logged, TableSchema present) {
        MappingPlan plan = plan(logged, present);
        ConfigurationException.throwIfAny(plan.problems());
        return new TableMapping(logged, plan, imageType);
    }

    private MappingPlan plan(TableSchema logged, TableSchema present) {
        MappingPlan plan = new MappingPlan(new ColumnNames(logged, present), conditions, destination, toString());
        if (zeroDates != null) {
            plan.nullZeroDates(zeroDates);
        }
        plan.pick(columns, dropped, renames, textColumns, lengths);
        if (captureColumns) {
            plan.addCaptureColumns();
        }
        if (beforeImages != null) {
            plan.addBeforeImages(beforeImages);
        }
        if (changeIndicators != null) {
            plan.addChangeIndicators(changeIndicators);
        }
        if (imageType == ImageType.BA) {
            plan.requireBeforeImages();
        }
        plan.place(dropped);
        return plan;
    }

    /** Returns the table pattern or the registration that this map matches. */
    @Override
    public String toString() {
        return subject;
    }

    private ExtractionMap to(Destination other) {
        return with(copy -> copy.destination = other);
    }

    private static String digest(List<?> parts) {
        return Hashing.sha256().hashString(parts.toString(), UTF_8).toString().substring(0, 16);
    }

    private ExtractionMap with(Consumer<ExtractionMap> change) {
        ExtractionMap copy = new ExtractionMap(subject, tables);
        copy.name = name;
        copy.columns = columns;
        copy.dropped = dropped;
        copy.renames = renames;
        copy.textColumns = textColumns;
        copy.lengths = lengths;
        copy.zeroDates = zeroDates;
        copy.beforeImages = beforeImages;
        copy.changeIndicators = changeIndicators;
        copy.captureColumns = captureColumns;
        copy.imageType = imageType;
        copy.conditions = conditions;
        copy.destination = destination;
        change.accept(copy);
        return copy;
    }

    private static List<String> concat(List<String> first, String[] second) {
        return Stream.concat(first.stream(), Stream.of(second)).toList();
    }
}
