package io.wakeline.cdc.extract.internal.read;

import com.google.common.collect.Streams;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.NamePattern;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.merge.Merges;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables that a consumer reads, and the map for each. */
public final class Selection {
    private static final ExtractionMap DEFAULT = ExtractionMap.of("*.*");

    /** One entry of an include or exclude list. */
    private record Filter(NamePattern name, Optional<TablePattern> table, boolean onlyDelivered) {
        static Filter parse(String text) {
            return new Filter(NamePattern.parse(text.strip()), TablePattern.tryParse(text), false);
        }

        /** A sink knows tables only by their mapped names. */
        static Filter ofSink(String text) {
            return new Filter(NamePattern.parse(text.strip()), TablePattern.tryParse(text), true);
        }

        boolean matches(TableSchema schema, ExtractionMap map) {
            return table.filter(pattern -> pattern.matches(map.nameOf(schema.table()))
                                    || (!onlyDelivered && pattern.matches(schema.table())))
                            .isPresent()
                    || (table.isEmpty() && name.matches(schema.registration()))
                    || (!map.name().isEmpty() && name.matches(map.name()));
        }
    }

    private final List<ExtractionMap> maps;
    private final List<Filter> includes;
    private final List<Filter> excludes;

    public Selection(List<ExtractionMap> maps) {
        this(List.copyOf(maps), List.of(), List.of());
    }

    private Selection(List<ExtractionMap> maps, List<Filter> includes, List<Filter> excludes) {
        this.maps = maps;
        this.includes = includes;
        this.excludes = excludes;
    }

    public Selection plus(List<String> moreIncludes, List<String> moreExcludes) {
        return new Selection(
                maps,
                Stream.concat(includes.stream(), moreIncludes.stream().map(Filter::parse))
                        .toList(),
                Stream.concat(excludes.stream(), moreExcludes.stream().map(Filter::parse))
                        .toList());
    }

    /**
     * Returns a selection that uses the sink's patterns as its include list, unless this one already has an include
     * list.
     */
    public Selection orIncluding(List<String> patterns) {
        return includes.isEmpty()
                ? new Selection(maps, patterns.stream().map(Filter::ofSink).toList(), excludes)
                : this;
    }

    public boolean reads(TableSchema schema) {
        return mapOf(schema).isPresent();
    }

    /** Empty if the table is not read. */
    Optional<ExtractionMap> mapOf(TableSchema schema) {
        ExtractionMap map = firstMap(schema);
        boolean included = includes.isEmpty()
                ? maps.isEmpty() || maps.contains(map)
                : includes.stream().anyMatch(filter -> filter.matches(schema, map));
        return included && excludes.stream().noneMatch(filter -> filter.matches(schema, map))
                ? Optional.of(map)
                : Optional.empty();
    }

    /** Empty if the table is not read. */
    public Optional<TableSchema> deliveredAs(TableSchema schema) {
        return mappingOf(schema).map(TableMapping::schema);
    }

    /** Empty if the table is not read. */
    public Optional<TableMapping> mappingOf(TableSchema schema) {
        return mapOf(schema).map(map -> map.bind(schema, schema));
    }

    /** Whether the table's map has history or soft deletes. */
    boolean keepsRowsOf(TableSchema schema) {
        return firstMap(schema).keepsRows();
    }

    /** Returns how the tables that are not stale would be merged. A table whose map does not fit is omitted. */
    public Merges merges(List<LoggedTable> tables) {
        List<TableSchema> delivered = new ArrayList<>();
        boolean anyPlaced = tables.stream()
                .anyMatch(table ->
                        !firstMap(table.schema()).placementDigest(table.name()).isEmpty());
        for (LoggedTable table : anyPlaced ? tables : List.<LoggedTable>of()) {
            try {
                deliveredAs(table.schema()).filter(schema -> !table.stale()).ifPresent(delivered::add);
            } catch (ConfigurationException amongTheProblems) {
                // Reported separately, by problems().
            }
        }
        return new Merges(delivered);
    }

    /**
     * Returns the problems of the maps for this kind of consumer. Stale tables are not checked, since they are about to
     * get a new schema.
     */
    public List<String> problems(List<LoggedTable> tables, Needs.Kind consumer) {
        Map<ExtractionMap, List<TableSchema>> matched = new LinkedHashMap<>();
        for (LoggedTable table : tables) {
            mapOf(table.schema())
                    .filter(map -> maps.contains(map) && !table.stale())
                    .ifPresent(map -> matched.computeIfAbsent(map, unused -> new ArrayList<>())
                            .add(table.schema()));
        }
        // A mistyped table name would expose the columns that the map is meant to remove.
        boolean deliversWhole = tables.stream()
                .anyMatch(table -> mapOf(table.schema())
                        .filter(map -> !map.withholds()
                                && (map.equals(DEFAULT) || map.toString().contains("*")))
                        .isPresent());
        Stream<String> unmatched = maps.stream()
                .filter(map -> deliversWhole
                        && map.withholds()
                        && tables.stream().noneMatch(table -> map.matches(table.schema())))
                .map(map -> "Map " + map + " leaves columns out, but matches no table in the log. Check its name");
        Stream<String> withoutCopy = maps.stream()
                .filter(map -> map.keepsRows() && consumer != Needs.Kind.TABLE_SINK)
                .map(
                        map -> "Map " + map
                                + " has history or softDeletes, which only a sink that keeps a copy of tables can have, such as the JDBC sink. This consumer gets every change anyway");
        return Streams.concat(
                        matched.entrySet().stream().flatMap(each -> each.getKey().problems(each.getValue()).stream()),
                        unmatched,
                        idleMaps(tables),
                        withoutCopy,
                        merges(tables).problems().stream())
                .toList();
    }

    /**
     * Reports maps that never apply. Those would expose the rows that they are meant to filter out, or lose the history
     * that they are meant to keep.
     */
    private Stream<String> idleMaps(List<LoggedTable> tables) {
        Predicate<ExtractionMap> matters = map -> map.filtersRows() || map.keepsRows();
        if (maps.stream().noneMatch(matters)) {
            return Stream.empty();
        }
        List<TableSchema> read =
                tables.stream().map(LoggedTable::schema).filter(this::reads).toList();
        Set<ExtractionMap> applied = read.stream().map(this::firstMap).collect(Collectors.toSet());
        List<String> problems = new ArrayList<>();
        for (ExtractionMap map : maps.stream()
                .filter(matters)
                .filter(map -> !applied.contains(map))
                .toList()) {
            String subject = "Map " + map + (map.filtersRows() ? " has a condition" : " keeps old rows");
            if (read.stream().anyMatch(table -> map.matches(table) && !matters.test(firstMap(table)))) {
                problems.add(
                        subject
                                + ", but an earlier map takes all its tables, and only a table's first map applies. Give that map these keys too");
            } else if (tables.stream().noneMatch(table -> map.matches(table.schema()))
                    && applied.stream().anyMatch(other -> other.toString().contains("*") && !matters.test(other))) {
                problems.add(subject + ", but matches no table in the log. Check its name");
            }
        }
        return problems.stream();
    }

    /** Reports maps and patterns that match no table, which may be a typo or a table that does not exist yet. */
    public List<String> warnings(List<LoggedTable> tables) {
        return Stream.concat(unmatched(tables).stream(), unmatched(excludes, tables))
                .toList();
    }

    /** Reports the maps and includes that match no table. Reports nothing while the log has no tables. */
    public List<String> unmatched(List<LoggedTable> tables) {
        Stream<String> ofMaps = maps.stream()
                .filter(map -> !tables.isEmpty() && tables.stream().noneMatch(table -> map.matches(table.schema())))
                .map(map -> "No table in the log matches " + map);
        return Stream.concat(ofMaps, unmatched(includes, tables)).toList();
    }

    private Stream<String> unmatched(List<Filter> filters, List<LoggedTable> tables) {
        return filters.stream()
                .filter(filter -> !tables.isEmpty()
                        && tables.stream()
                                .map(LoggedTable::schema)
                                .noneMatch(schema -> filter.matches(schema, firstMap(schema))))
                .map(filter -> "No table in the log matches " + filter.name());
    }

    private ExtractionMap firstMap(TableSchema schema) {
        return maps.stream().filter(map -> map.matches(schema)).findFirst().orElse(DEFAULT);
    }
}
