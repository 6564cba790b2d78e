package io.wakeline.cdc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Streams;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Works out, once for a schema, which columns an extraction map gives and where each cell comes from. */
final class MappingPlan {
    private static final String BOUNDED = "mapped with a length";
    private static final ColumnType TEXT = ColumnType.of(ValueKind.TEXT);
    private static final ColumnType MICROSECONDS = new ColumnType(ValueKind.INSTANT, 6, 0, "");
    private static final DateTimeFormatter TIMESTAMP =
            DateTimeFormatter.ofPattern("uuuuMMddHHmmssSSSSSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    /** Adds one cell of a mapped row, given the logged entry and the image that is being mapped. */
    interface CellSource {
        void add(RowBuilder out, LogEntry entry, Row image);
    }

    record Field(Column column, CellSource source) {
        boolean isLogged() {
            return !column.derived();
        }
    }

    private final TableSchema logged;
    private final ColumnNames lookup;
    private final RowFilter filter;
    private final Destination destination;
    private final String map;
    private final Set<String> problems = new LinkedHashSet<>();
    private final List<Field> fields = new ArrayList<>();
    /** From the logged column to the delivered one. */
    private final Map<Column, Column> picked = new LinkedHashMap<>();

    private final Set<Column> zeroDates = new HashSet<>();

    private boolean needsBeforeImages;
    private Placement placement;

    MappingPlan(ColumnNames lookup, List<RowCondition> conditions, Destination destination, String map) {
        this.logged = lookup.logged();
        this.lookup = lookup;
        this.filter = new RowFilter(lookup, conditions, map);
        this.destination = destination;
        this.map = map;
        this.placement = Placement.of(logged.table());
        problems.addAll(filter.problems());
    }

    RowFilter filter() {
        return filter;
    }

    /**
     * Call before {@link #pick}. With no names, applies to every column that can hold a zero date and can be NULL
     * instead.
     */
    void nullZeroDates(List<String> names) {
        for (Column column : names.isEmpty()
                ? logged.columns()
                : names.stream().flatMap(lookup::meanings).toList()) {
            boolean dated = Set.of(ValueKind.DATE, ValueKind.TIMESTAMP, ValueKind.INSTANT)
                    .contains(column.type().kind());
            if (dated && !logged.key().contains(column.name())) {
                if (!column.declaration().database().equals(Declaration.POSTGRESQL)) {
                    zeroDates.add(column);
                }
            } else if (!names.isEmpty()) {
                problems.add("Map " + map + " turns zero dates into NULL in column " + column.name() + " of "
                        + logged.table()
                        + (dated
                                ? ", which is part of the primary key. Map it as text instead"
                                : ", which holds no dates. Remove the column from zeroDatesAsNull"));
            }
        }
    }

    void pick(
            List<String> columns,
            List<String> dropped,
            Map<String, String> renames,
            List<String> textColumns,
            Map<String, Integer> lengths) {
        List<Column> kept = new ArrayList<>(columns.isEmpty() ? logged.columns() : resolve(columns));
        dropped.stream().flatMap(lookup::everyMeaning).forEach(kept::remove);
        Map<Column, ColumnType> types = new HashMap<>();
        if (!destination.isPlain()) {
            kept.removeIf(column -> !column.sent());
            kept.forEach(column -> withoutOwnTypes(column).ifPresent(type -> types.put(column, type)));
        }
        textColumns.stream().flatMap(lookup::meanings).forEach(column -> types.put(column, ColumnType.MAPPED_TEXT));
        lengths.forEach((name, length) -> lookup.meanings(name)
                .forEach(column -> types.put(
                        column,
                        new ColumnType(
                                types.getOrDefault(column, column.type()).kind() == ValueKind.BYTES
                                        ? ValueKind.BYTES
                                        : ValueKind.TEXT,
                                length,
                                0,
                                BOUNDED))));
        Map<Column, String> names = new HashMap<>();
        renames.forEach((from, to) -> lookup.meanings(from).limit(1).forEach(column -> names.put(column, to)));
        for (Column from : kept) {
            String name = names.getOrDefault(from, from.name());
            boolean nullsZeros = zeroDates.contains(from) && !types.containsKey(from);
            ColumnType type = nullsZeros ? from.type().withZeroDatesAsNull() : types.getOrDefault(from, from.type());
            boolean misleads = Stream.concat(names.keySet().stream(), types.keySet().stream())
                    .anyMatch(from::mayBeMadeOf);
            // One source table's constraints and expressions do not hold for all rows of a merged table or a history.
            Column to = !destination.isPlain()
                    ? new Column(from.id(), name, type, true, null)
                    : new Column(
                            from.id(),
                            name,
                            type,
                            from.nullable() || nullsZeros,
                            misleads ? "" : from.expression(),
                            from.sent(),
                            from.ordering(),
                            types.containsKey(from)
                                    ? Declaration.NONE
                                    : nullsZeros ? from.declaration().withZeroDatesAsNull() : from.declaration());
            int index = logged.indexOf(from.name());
            picked.put(from, to);
            fields.add(new Field(to, (out, entry, image) -> copy(bounded(image.cell(index), type, entry), type, out)));
        }
    }

    void addCaptureColumns() {
        fields.addAll(
                0,
                List.of(
                        text(
                                -1,
                                "DTL__CAPXRESTART1",
                                change -> change.position().toString()),
                        text(
                                -2,
                                "DTL__CAPXRESTART2",
                                change -> change.position().toString()),
                        text(-3, "DTL__CAPXUOW", change -> Long.toString(change.transaction())),
                        text(-4, "DTL__CAPXUSER", change -> ""),
                        text(-5, "DTL__CAPXTIMESTAMP", change -> TIMESTAMP.format(change.committedAt())),
                        text(-6, "DTL__CAPXACTION", change -> switch (change.operation()) {
                            case UPDATE -> "U";
                            case DELETE, TRUNCATE -> "D";
                            case LOAD, INSERT -> "I";
                        })));
    }

    void addBeforeImages(List<String> names) {
        for (Column from : oldColumns(names)) {
            Column to = picked.getOrDefault(from, from);
            int index = logged.indexOf(from.name());
            Column image = new Column(-100 - 2 * from.id(), "DTL__BI_" + to.name(), to.type(), true, null);
            fields.add(new Field(
                    image,
                    ofUpdates((out, change) ->
                            copy(bounded(change.before().cell(index), to.type(), change), to.type(), out))));
        }
    }

    void addChangeIndicators(List<String> names) {
        for (Column from : oldColumns(names)) {
            int index = logged.indexOf(from.name());
            String name = "DTL__CI_" + picked.getOrDefault(from, from).name();
            fields.add(new Field(new Column(-101 - 2 * from.id(), name, TEXT, true, null), ofUpdates((out, change) -> {
                Cell before = change.before().cell(index);
                Cell after = change.after().cell(index);
                if (before.isPresent() && after.isPresent()) {
                    out.addText(before.sameAs(after) ? "N" : "Y");
                } else {
                    out.addAbsent();
                }
            })));
        }
    }

    /** Adds the tag and time columns. Call it last. The times are filled in by the engine that maintains the copy. */
    void place(List<String> withheld) {
        Map<String, String> tags = destination.tagsOf(logged.table());
        int index = 0;
        for (Map.Entry<String, String> tag : tags.entrySet()) {
            byte[] value = tag.getValue().getBytes(UTF_8);
            // A tag does not count as derived, because it identifies rows just as the source's own columns do.
            Column column = new Column(Integer.MAX_VALUE - index, tag.getKey(), TEXT, false, null);
            fields.add(index++, new Field(column, (out, entry, image) -> {
                if (entry instanceof Change) {
                    out.addBytes(value, 0, value.length);
                } else {
                    out.addAbsent();
                }
            }));
        }
        if (destination.history().isPresent()) {
            addTime(-7, Placement.FROM);
            addTime(-8, Placement.TO);
        }
        if (destination.softDeletes()) {
            addTime(-9, Placement.DELETED);
        }
        if (destination.keepsRows()
                && (logged.deferrableKey() || renamed(logged.key()).isEmpty())) {
            problems.add("Map " + map + " keeps the old rows of " + logged.table()
                    + ", which needs a primary key that is not deferrable, with all its columns in the map");
        }
        if (!tags.isEmpty()
                && !logged.identity().isEmpty()
                && renamed(logged.identity()).isEmpty()) {
            problems.add("Map " + map + " tags " + logged.table()
                    + " and leaves out a column of its key, so a delete could not say which row it means");
        }
        placement = new Placement(
                logged.table(),
                tags,
                destination.softDeletes(),
                destination.history().isPresent(),
                destination.history().map(this::versioned).orElse(List.of()),
                destination.keepsRows() ? withheld : List.of());
    }

    void requireBeforeImages() {
        needsBeforeImages = true;
    }

    /** Why the map cannot deliver this schema's updates, if it cannot. */
    Optional<String> missingBeforeImages() {
        return !needsBeforeImages || logged.identity().isEmpty()
                ? Optional.empty()
                : Optional.of("Map " + map + " needs before images, but the source sends only "
                        + String.join(", ", logged.identity()) + " of the old rows of " + logged.table() + ". "
                        + Remedies.wholeRows(logged)
                        + ". Updates that are already logged will still lack before images");
    }

    static String unknownColumn(String map, String name, TableSchema schema) {
        return "Map " + map + " names column " + name + ", but the log has " + schema;
    }

    /**
     * Returns the fields that build a row. If all logged columns are unchanged, a single field, listed under the first
     * column, copies them all at once.
     */
    List<Field> fields() {
        List<Column> from = List.copyOf(picked.keySet());
        if (from.isEmpty()
                || !from.equals(logged.columns())
                || !from.stream()
                        .allMatch(column -> column.type()
                                .equals(requireNonNull(picked.get(column)).type()))) {
            return fields;
        }
        Column first = requireNonNull(picked.get(from.get(0)));
        int start = fields.stream().map(Field::column).toList().indexOf(first);
        List<Field> fewer = new ArrayList<>(fields);
        fewer.subList(start, start + from.size()).clear();
        fewer.add(start, new Field(first, (out, entry, image) -> out.addAll(image)));
        return fewer;
    }

    List<String> problems() {
        Set<String> names = new HashSet<>();
        fields.stream()
                .map(field -> field.column().name())
                .filter(name -> name.isEmpty() || !names.add(name))
                .forEach(name -> problems.add("Map " + map + " gives " + logged.table() + " the column name '" + name
                        + "', which is empty or already used. Rename one column"
                        + (placement.tags().containsKey(name) ? ", or the tag" : "")));
        return List.copyOf(problems);
    }

    TableSchema schema() {
        List<String> identity = renamed(logged.identity());
        if (identity.isEmpty() && !logged.identity().isEmpty()) {
            // Before images cannot identify a row any more; an empty list would claim that they are whole.
            identity = picked.values().stream().map(Column::name).toList();
        }
        TableSchema schema = logged.toBuilder()
                .placed(destination.tableOf(logged.table()), placement)
                .columns(fields.stream().map(Field::column).toList())
                .key(extended(renamed(logged.key())))
                .identity(extended(identity), logged.beforeImageRemedy())
                // Merged tables match their columns by name alone.
                .formerNames(placement.isTagged() ? List.of() : logged.formerNames())
                .withheldBackfills(logged.columns().stream()
                        .filter(column -> !picked.containsKey(column)
                                && logged.backfill().cell(column.name()).hasValue())
                        .map(Column::id)
                        .toList())
                .build();
        Map<Column, Cell> backfill = new HashMap<>();
        picked.forEach((from, to) -> backfill.put(to, logged.backfill().cell(from.name())));
        RowBuilder row = new RowBuilder(schema);
        for (Column column : schema.columns()) {
            Optional.ofNullable(backfill.get(column))
                    .ifPresentOrElse(cell -> copy(cell, column.type(), row), row::addAbsent);
        }
        return schema.withBackfill(row.build());
    }

    /** A key, with the tags before it and a version's time after it. */
    private List<String> extended(List<String> key) {
        return key.isEmpty()
                ? key
                : Streams.concat(
                                placement.tags().keySet().stream(),
                                key.stream(),
                                Stream.of(Placement.FROM).filter(name -> placement.history()))
                        .toList();
    }

    private void addTime(int id, String name) {
        fields.add(new Field(new Column(id, name, MICROSECONDS, true, null), (out, entry, image) -> out.addNull()));
    }

    private List<Integer> versioned(List<String> names) {
        names.stream()
                .filter(name -> !lookup.knows(name) && lookup.formerIds(name).isEmpty())
                .forEach(name -> problems.add(unknownColumn(map, name, logged)));
        Set<Column> named = names.stream().flatMap(lookup::everyMeaning).collect(Collectors.toSet());
        return picked.keySet().stream()
                .filter(column -> names.isEmpty() || named.contains(column))
                .map(Column::id)
                .toList();
    }

    /**
     * Each tenant's schema may have its own enums and domains, and their labels change. So the user-defined type is
     * dropped, and only the values are kept.
     */
    private static Optional<ColumnType> withoutOwnTypes(Column column) {
        ColumnType type = column.type();
        if (type.isMasked()
                || column.declaration().needs().stream()
                        .allMatch(part -> part.kind() == Declaration.Part.Kind.INSTALLED
                                || part.kind() == Declaration.Part.Kind.COLLATION)) {
            return Optional.empty();
        }
        return Optional.of(
                type.kind() == ValueKind.OTHER
                        ? ColumnType.MAPPED_TEXT
                        : new ColumnType(type.kind(), type.precision(), type.scale(), ""));
    }

    /** The delivered names of these columns, or none unless all are delivered. */
    private List<String> renamed(List<String> names) {
        List<Column> columns = names.stream()
                .map(name -> logged.columns().get(logged.indexOf(name)))
                .toList();
        return picked.keySet().containsAll(columns)
                ? columns.stream()
                        .map(column -> picked.getOrDefault(column, column).name())
                        .toList()
                : List.of();
    }

    private Collection<Column> oldColumns(List<String> names) {
        requireBeforeImages();
        return names.isEmpty() ? picked.keySet() : resolve(names);
    }

    /** Leaves out a column that the table did not have yet. */
    private List<Column> resolve(List<String> names) {
        names.stream()
                .filter(name -> logged.find(name).isEmpty()
                        && lookup.present().find(name).isEmpty())
                .forEach(name -> problems.add(unknownColumn(map, name, logged)));
        return names.stream().flatMap(name -> lookup.meanings(name).limit(1)).toList();
    }

    private static Field text(int id, String name, Function<Change, String> value) {
        return new Field(
                new Column(id, name, TEXT, true, null),
                (out, entry, image) -> out.addText(value.apply((Change) entry)));
    }

    private static CellSource ofUpdates(BiConsumer<RowBuilder, Change> source) {
        return (out, entry, image) -> {
            if (entry instanceof Change change && change.operation() == Operation.UPDATE) {
                source.accept(out, change);
            } else {
                out.addNull();
            }
        };
    }

    private Cell bounded(Cell cell, ColumnType type, LogEntry entry) {
        if (type.sourceName().equals(BOUNDED) && cell.hasValue()) {
            long length = type.kind() == ValueKind.BYTES
                    ? cell.byteLength()
                    : cell.asText().codePoints().count();
            if (length > type.precision()) {
                throw new ChangeRefusedException(
                        entry,
                        "Column " + cell.column().name() + " of " + entry.table()
                                + " has a value of length " + length + " at position " + entry.position() + ", and map "
                                + map
                                + " allows " + type.precision() + ". Increase the column's length in the map",
                        null);
            }
        }
        return cell;
    }

    private static void copy(Cell cell, ColumnType type, RowBuilder out) {
        if (ColumnType.isZeroDate(cell) && type.hasZeroDatesAsNull()) {
            out.addNull();
        } else if (cell.kind() == type.kind()) {
            out.addCell(cell);
        } else if (cell.isPresent()) {
            out.add(cell.hasValue() ? cell.asText() : null);
        } else {
            out.addAbsent();
        }
    }
}
