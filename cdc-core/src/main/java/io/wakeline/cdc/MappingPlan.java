package io.wakeline.cdc;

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
    private final TableSchema present;
    private final String map;
    private final Set<String> problems = new LinkedHashSet<>();
    private final List<Field> fields = new ArrayList<>();
    /** From the logged column to the delivered one. */
    private final Map<Column, Column> picked = new LinkedHashMap<>();

    private final Set<Column> zeroDates = new HashSet<>();

    private boolean needsBeforeImages;

    MappingPlan(TableSchema logged, TableSchema present, String map) {
        this.logged = logged;
        this.present = present;
        this.map = map;
    }

    /** Comes before {@link #pick}. With no names, it takes every column that can have a zero date and can be NULL instead. */
    void nullZeroDates(List<String> names) {
        for (Column column : names.isEmpty()
                ? logged.columns()
                : names.stream().flatMap(this::meanings).toList()) {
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
                                : ", which holds no dates. Take it off that list"));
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
        dropped.stream().flatMap(this::everyMeaning).forEach(kept::remove);
        Map<Column, ColumnType> types = new HashMap<>();
        textColumns.stream().flatMap(this::meanings).forEach(column -> types.put(column, ColumnType.MAPPED_TEXT));
        lengths.forEach((name, length) -> meanings(name)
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
        renames.forEach((from, to) -> meanings(from).limit(1).forEach(column -> names.put(column, to)));
        for (Column from : kept) {
            String name = names.getOrDefault(from, from.name());
            boolean nullsZeros = zeroDates.contains(from) && !types.containsKey(from);
            ColumnType type = nullsZeros ? from.type().withZeroDatesAsNull() : types.getOrDefault(from, from.type());
            boolean misleads = Stream.concat(names.keySet().stream(), types.keySet().stream())
                    .anyMatch(from::mayBeMadeOf);
            Column to = new Column(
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

    void requireBeforeImages() {
        needsBeforeImages = true;
    }

    /** Why the map cannot deliver this schema's updates, if it cannot. */
    Optional<String> missingBeforeImages() {
        return !needsBeforeImages || logged.identity().isEmpty()
                ? Optional.empty()
                : Optional.of("Map " + map + " needs before images, but the source sends only "
                        + String.join(", ", logged.identity()) + " of the old rows of " + logged.table() + ". "
                        + Remedies.wholeRows(logged) + ". Updates that were logged before that stay without them");
    }

    static String unknownColumn(String map, String name, TableSchema schema) {
        return "Map " + map + " names column " + name + ", but the log has " + schema;
    }

    List<Field> fields() {
        return fields;
    }

    List<String> problems() {
        Set<String> names = new HashSet<>();
        fields.stream()
                .map(field -> field.column().name())
                .filter(name -> name.isEmpty() || !names.add(name))
                .forEach(name -> problems.add("Map " + map + " gives " + logged.table() + " the column name '" + name
                        + "', which is empty or taken. Rename one column"));
        return List.copyOf(problems);
    }

    TableSchema schema() {
        List<String> identity = renamed(logged.identity());
        if (identity.isEmpty() && !logged.identity().isEmpty()) {
            // Before images cannot identify a row any more; an empty list would claim that they are whole.
            identity = picked.values().stream().map(Column::name).toList();
        }
        TableSchema schema = logged.toBuilder()
                .columns(fields.stream().map(Field::column).toList())
                .key(renamed(logged.key()))
                .identity(identity, logged.beforeImageRemedy())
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
                .filter(name ->
                        logged.find(name).isEmpty() && present.find(name).isEmpty())
                .forEach(name -> problems.add(unknownColumn(map, name, logged)));
        return names.stream().flatMap(name -> meanings(name).limit(1)).toList();
    }

    /** The logged column that has this name now, and then the one that had it at the time. */
    private Stream<Column> meanings(String name) {
        Stream<Column> now = present.find(name).stream()
                .flatMap(named -> logged.columns().stream()
                        .filter(column -> column.id() == named.id() && column.id() != Column.IN_DOUBT));
        return Stream.concat(now, logged.find(name).stream());
    }

    /** To leave a column out fails closed: it stays out when it is renamed, and so does any column that may be it. */
    private Stream<Column> everyMeaning(String name) {
        Set<Integer> ids = Stream.of(logged, present)
                .flatMap(schema -> schema.formerNames().stream())
                .filter(former -> former.name().equalsIgnoreCase(name))
                .map(TableSchema.FormerName::id)
                .collect(Collectors.toSet());
        Stream<Column> renamed = logged.columns().stream()
                .filter(column -> ids.contains(column.id()) || (!ids.isEmpty() && column.id() == Column.IN_DOUBT));
        return Stream.concat(meanings(name), renamed);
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
                                + " allows " + type.precision() + ". Give it a greater length there",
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
