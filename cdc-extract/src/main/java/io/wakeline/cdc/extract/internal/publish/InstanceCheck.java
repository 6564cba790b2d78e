package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.extract.internal.merge.MergedTable;
import io.wakeline.cdc.extract.internal.merge.Merges;
import io.wakeline.cdc.extract.internal.read.CascadeGuard;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.extract.internal.read.Start;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.SinkContext;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the problems that would stop an instance from starting, using the same code as the start. Changes nothing. */
public final class InstanceCheck {
    private final InstanceSettings settings;
    private final Preview preview;
    private final List<LoggedTable> tables;

    public InstanceCheck(InstanceSettings settings, Preview preview) {
        this.settings = settings;
        this.preview = preview;
        this.tables = preview.present().stream()
                .map(table -> LoggedTable.planned(table.schema()))
                .toList();
    }

    public List<String> problems() {
        List<String> problems = new ArrayList<>(settings.selection().problems(tables, settings.kind()));
        if (settings.start() instanceof Start.After after
                && !after.position().log().equals(preview.log())
                && !Files.exists(settings.folder().path())) {
            problems.add("The start " + after.position() + " is a position of another log");
        }
        problems.addAll(refusedBySink());
        if (!settings.sink().handlesCascades()) {
            tables.stream()
                    .map(LoggedTable::schema)
                    .filter(settings.selection()::reads)
                    .forEach(table -> CascadeGuard.refusal(table).ifPresent(problems::add));
        }
        return problems;
    }

    public List<String> warnings() {
        return Stream.concat(settings.selection().warnings(tables).stream(), settings.warningsOfSink(tables).stream())
                .toList();
    }

    List<String> refusedBySink() {
        Set<PlannedTable> delivered = new LinkedHashSet<>();
        Merges merges = settings.selection().merges(settings.kind() == Needs.Kind.TABLE_SINK ? List.of() : tables);
        for (Preview.Table table : preview.present()) {
            boolean withLoad = table.loaded() && settings.start() instanceof Start.Oldest;
            try {
                settings.selection()
                        .deliveredAs(table.schema())
                        .map(schema ->
                                merges.tableOf(schema).map(MergedTable::schema).orElse(schema))
                        .ifPresent(schema -> delivered.add(new PlannedTable(schema, withLoad)));
            } catch (ConfigurationException amongTheProblems) {
                // A map that does not fit yields no schema for the sink to check.
            }
        }
        return settings.sink()
                .check(
                        new SinkContext(
                                preview.log(),
                                settings.name(),
                                settings.folder().path(),
                                preview.source()),
                        List.copyOf(delivered));
    }
}
