package io.wakeline.cdc.extract;

import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableMapping;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.extract.internal.read.ConsumerFolder;
import io.wakeline.cdc.extract.internal.read.ConsumerTables;
import io.wakeline.cdc.extract.internal.read.Origin;
import io.wakeline.cdc.extract.internal.read.Selection;
import io.wakeline.cdc.logger.ChangeLog;
import io.wakeline.cdc.logger.spi.LogState;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Describes which tables an instance reads, and how its maps present them. */
public final class InstanceView {
    private final Predicate<TableSchema> reads;
    private final Function<TableSchema, Optional<TableMapping>> maps;
    private final Set<TableName> unknown;
    private final Duration flushLatency;

    private InstanceView(
            Predicate<TableSchema> reads,
            Function<TableSchema, Optional<TableMapping>> maps,
            Set<TableName> unknown,
            Duration flushLatency) {
        this.flushLatency = flushLatency;
        this.reads = reads;
        this.maps = maps;
        this.unknown = unknown;
    }

    /** Returns the view of an instance that has these settings. */
    public static InstanceView of(ChangeLog log, String instance, Consumer<Publisher.Builder> settings) {
        Publisher.Builder builder = Publisher.builder(log).name(instance);
        settings.accept(builder);
        Selection selection = new ConsumerFolder(log.instanceDirectory(instance)).withLists(builder.selection());
        return new InstanceView(
                selection::reads,
                selection::mappingOf,
                Set.of(),
                builder.chosenLatency().orElse(Duration.ZERO));
    }

    /**
     * Returns the view recorded in an instance's folder, for when its settings are not available. The instance is
     * assumed to read every table except those that it has encountered and skipped.
     *
     * @param reached the position up to which the instance has read
     */
    public static InstanceView recorded(ChangeLog log, String instance, Position reached) {
        ConsumerFolder folder = Origin.of(log).folder(instance);
        Optional<Set<TableName>> read = ConsumerTables.recorded(folder);
        Set<TableName> passedOver = log.state().map(LogState::tables).orElse(List.of()).stream()
                // The folder omits events-only tables, since it only records which tables need a load.
                .filter(table -> table.firstIn() <= reached.transaction()
                        && !table.schema().eventsOnly())
                .map(LoggedTable::name)
                .filter(table -> read.filter(names -> !names.contains(table)).isPresent())
                .collect(Collectors.toSet());
        return new InstanceView(
                table -> !passedOver.contains(table.table()),
                table -> Optional.empty(),
                Set.copyOf(ConsumerTables.remapped(folder).keySet()),
                Duration.ZERO);
    }

    /** Returns the flush latency in the instance's settings, or zero if none is set or the settings are unknown. */
    public Duration flushLatency() {
        return flushLatency;
    }

    /** Returns the tables for which an instance is waiting for a load, or whose load was cancelled. */
    public static Set<TableName> lackingLoads(ChangeLog log, String instance) {
        return ConsumerTables.lacking(Origin.of(log).folder(instance));
    }

    /** Returns whether the instance's include and exclude lists select this table. */
    public boolean reads(TableSchema logged) {
        return reads.test(logged);
    }

    /**
     * Returns the table's map, bound to its logged schema. Empty if the instance does not read the table, or its maps
     * are unknown.
     */
    public Optional<TableMapping> mappingOf(TableSchema logged) {
        return maps.apply(logged);
    }

    /**
     * Returns the schema that the sink receives for a logged schema. Empty if the instance does not read the table, or
     * its maps are unknown.
     */
    public Optional<TableSchema> deliveredAs(TableSchema logged) {
        return mappingOf(logged).map(TableMapping::schema);
    }

    /**
     * Returns whether this table was delivered through a map that this view does not know, and that filtered its rows,
     * moved them to another table or kept old rows.
     */
    public boolean lacksMapOf(TableName table) {
        return unknown.contains(table);
    }
}
