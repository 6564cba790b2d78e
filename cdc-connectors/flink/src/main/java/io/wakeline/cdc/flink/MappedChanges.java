package io.wakeline.cdc.flink;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.ExtractionMap;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.spi.SchemaCodec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Applies the source's extraction maps to changes before a mapper gets them. Each change keeps its own table's columns,
 * even if tables are merged.
 */
final class MappedChanges<T> implements ChangeMapper<T> {
    private static final long serialVersionUID = 1;

    private record Binding(TableSchema logged, TableMapping mapping) {}

    private final List<MapSupplier> maps;
    private final ChangeMapper<T> mapper;

    /** Each table's schema when the job was planned. The maps' column names are also looked up in it. */
    private final Map<String, byte[]> planned = new HashMap<>();

    private transient @Nullable Map<TableName, Binding> bindings;

    /** Throws if the maps are invalid for these tables. */
    MappedChanges(List<MapSupplier> maps, ChangeMapper<T> mapper, List<TableSchema> tables) {
        this.maps = List.copyOf(maps);
        this.mapper = mapper;
        List<String> problems = new ArrayList<>();
        Set<MapSupplier> idle = new LinkedHashSet<>(maps);
        Map<List<Object>, TableName> places = new HashMap<>();
        for (TableSchema table : tables) {
            supplierOf(table).ifPresent(idle::remove);
            ExtractionMap map = mapOf(table);
            ConfigurationException.throwIfAny(map.problems(List.of(table)));
            TableSchema mapped = map.bind(table, table).schema();
            TableName same = places.putIfAbsent(
                    List.of(mapped.table(), mapped.placement().tags()), table.table());
            if (map.keepsRows()) {
                problems.add("Map " + map
                        + " has history or softDeletes, which only a sink that keeps a copy of tables can have");
            } else if (same != null) {
                problems.add("Tables " + same + " and " + table.table() + " both go into " + mapped.table()
                        + ", and no tag tells their rows apart");
            }
            ByteWriter schema = new ByteWriter();
            SchemaCodec.write(table, schema);
            planned.put(table.table().toString(), schema.toByteArray());
        }
        idle.forEach(
                map -> problems.add("Map " + map.get() + " applies to none of the source's tables. Check its name"));
        ConfigurationException.throwIfAny(problems);
    }

    @Override
    public void map(Change change, Instant time, Consumer<T> out) {
        mappingOf(change.schema()).apply(change, mapped -> mapper.map((Change) mapped, time, out));
    }

    @Override
    public void alter(TableSchema schema) {
        mapper.alter(mappingOf(schema).schema());
    }

    private TableMapping mappingOf(TableSchema logged) {
        if (bindings == null) {
            bindings = new HashMap<>();
        }
        Binding known = bindings.get(logged.table());
        if (known != null && known.logged().equals(logged)) {
            return known.mapping();
        }
        byte[] present = planned.get(logged.table().toString());
        TableMapping mapping =
                mapOf(logged).bind(logged, present == null ? logged : SchemaCodec.read(new ByteReader(present)));
        if (known != null
                && !mapping.filteredColumns().containsAll(known.mapping().filteredColumns())) {
            throw new ConfigurationException("A condition on " + logged.table()
                    + " now refers to a different column, so the job's rows no longer match it."
                    + " Name the column that you mean, and start the job again without its state");
        }
        bindings.put(logged.table(), new Binding(logged, mapping));
        return mapping;
    }

    private ExtractionMap mapOf(TableSchema table) {
        return supplierOf(table).map(MapSupplier::get).orElse(ExtractionMap.of("*.*"));
    }

    private Optional<MapSupplier> supplierOf(TableSchema table) {
        return maps.stream().filter(map -> map.get().matches(table)).findFirst();
    }
}
