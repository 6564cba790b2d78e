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

/** Which tables an instance reads, and how its maps show them. */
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

    /** As these settings say. */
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

    /** As its folder has recorded. It is taken to read every table but those that it has met and passed over. */
    public static InstanceView recorded(ChangeLog log, String instance, Position reached) {
        ConsumerFolder folder = Origin.of(log).folder(instance);
        Optional<Set<TableName>> read = ConsumerTables.recorded(folder);
        Set<TableName> passedOver = log.state().map(LogState::tables).orElse(List.of()).stream()
                // The folder lists no table of events, since it is there to tell which need a load.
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

    /** The flush latency that its settings give it, or zero if they give none or are not known. */
    public Duration flushLatency() {
        return flushLatency;
    }

    /** The tables that an instance waits for a load of, or whose load was cancelled. */
    public static Set<TableName> lackingLoads(ChangeLog log, String instance) {
        return ConsumerTables.lacking(Origin.of(log).folder(instance));
    }

    /** Whether the instance's lists let this table through. */
    public boolean reads(TableSchema logged) {
        return reads.test(logged);
    }

    /** A table's map, fitted to its logged schema; empty if the instance's maps are not known. */
    public Optional<TableMapping> mappingOf(TableSchema logged) {
        return maps.apply(logged);
    }

    /** The schema that its sink gets for a logged one; empty if its maps are not known. */
    public Optional<TableSchema> deliveredAs(TableSchema logged) {
        return mappingOf(logged).map(TableMapping::schema);
    }

    /** Whether a map that is not known here has chosen, moved or kept this table's rows. */
    public boolean lacksMapOf(TableName table) {
        return unknown.contains(table);
    }
}
