package io.wakeline.cdc.mysql;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.Survey;
import io.wakeline.cdc.support.catalog.Fingerprints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the wanted tables, and what keeps any of them from being captured. */
record Surveyor(Server server, SourceContext context, KnownTables known) {
    /** The copies that gh-ost and pt-online-schema-change work on, and Wakeline's own. */
    private static final Pattern WORK_TABLES = Pattern.compile("_+.+_(gho|ghc|ghk|del|new|old)|wakeline_.*");

    /**
     * The result of a survey.
     *
     * @param place the end of the binlog once the catalog had been read; 0 if the server cannot be captured
     */
    record Findings(
            Survey survey, Map<TableName, TableSpec> tables, Map<TableName, CatalogReader.Listed> listed, long place) {}

    Findings survey(Predicate<TableName> wanted) {
        CatalogReader catalog = new CatalogReader(server.link());
        List<Problem> ofServer = server.problems();
        Map<TableName, CatalogReader.Listed> listed = catalog.list(catalog.names().stream()
                .filter(wanted)
                .filter(this::isSelectable)
                .toList());
        Map<TableName, TableSpec> tables = new TreeMap<>(
                Maps.transformValues(catalog.describe(listed, server.acceptsCascades()), known::identify));
        Set<TableName> uncaptured = tables.values().stream()
                .flatMap(table -> table.cascades().stream())
                .map(Cascade::parent)
                .filter(parent -> !tables.containsKey(parent))
                .collect(Collectors.toSet());
        Map<TableName, CatalogReader.Listed> all = new HashMap<>(catalog.list(uncaptured));
        Map<TableName, TableSpec> parents = new HashMap<>(catalog.describe(all, false));
        all.putAll(listed);
        parents.putAll(tables);
        Server.Status status =
                ofServer.isEmpty() ? server.status(server.link()) : new Server.Status(0, List.of(), List.of());
        Map<TableName, List<Problem>> refusals = new TreeMap<>();
        Map<TableName, TableName> origins = new HashMap<>();
        tables.forEach((name, table) -> {
            List<Problem> problems = problems(table, requireNonNull(listed.get(name)), status);
            for (Cascade cascade : server.logsCascades() ? List.<Cascade>of() : table.cascades()) {
                TableSpec parent = parents.get(cascade.parent());
                String subject =
                        "The foreign key " + cascade.name() + " of " + name + " cascades from " + cascade.parent();
                if (parent == null) {
                    problems.add(
                            Problem.of(subject + ", which is gone or which the user may not read. Grant SELECT on it"));
                } else if (uncaptured.contains(parent.name()) && cascade.continuesFrom(parent.schema())) {
                    problems.add(Problem.of("A cascade may reach " + name + " through " + parent.name()
                            + ", and the server logs the rows of neither. Register that table too"));
                } else if (!hasSameLabels(cascade, table, parent)) {
                    problems.add(
                            Problem.of(
                                    subject
                                            + " by the numbers of labels that differ between the two. Give both the same ENUM or SET labels"));
                } else {
                    problems(parent, requireNonNull(all.get(parent.name())), status).stream()
                            .findFirst()
                            .ifPresent(problem ->
                                    problems.add(Problem.of(subject + ", whose changes cannot be read. " + problem)));
                }
            }
            if (!problems.isEmpty()) {
                refusals.put(name, problems);
            }
            known.of(name).origins().stream()
                    .filter(origin -> context.registration(origin)
                            .filter(CaptureRegistration::withholds)
                            .isPresent())
                    .forEach(origin -> origins.put(name, origin));
        });
        Survey survey = new Survey(
                ofServer,
                tables.values().stream().map(TableSpec::schema).toList(),
                refusals,
                Map.of(),
                origins,
                List.of(server.link().text(Fingerprints.MYSQL)));
        return new Findings(survey, tables, listed, status.place());
    }

    private static boolean hasSameLabels(Cascade cascade, TableSpec child, TableSpec parent) {
        return cascade.columnsIn(child.schema()).orElseThrow().stream()
                .map(column ->
                        child.find(column.name()).map(found -> found.type().labels()))
                .toList()
                .equals(cascade.parentColumns().stream()
                        .map(name -> parent.find(name).map(found -> found.type().labels()))
                        .toList());
    }

    /** Patterns skip work tables, because they hold copies of a table's rows that its masks would not cover. */
    private boolean isSelectable(TableName table) {
        return !WORK_TABLES.matcher(table.name()).matches()
                || context.registration(table)
                        .flatMap(registration -> registration.table().exactName())
                        .isPresent();
    }

    private static List<Problem> problems(TableSpec table, CatalogReader.Listed listed, Server.Status status) {
        TableName name = table.name();
        String alter = "ALTER TABLE " + Literals.name(name);
        List<Problem> problems = new ArrayList<>();
        if (!listed.engine().equalsIgnoreCase("InnoDB")) {
            problems.add(Problem.of(
                    "Table " + name + " uses " + listed.engine() + ", which has no snapshots",
                    alter + " ENGINE = InnoDB"));
        } else if (!listed.type().equals("BASE TABLE")) {
            problems.add(
                    Problem.of(
                            "Table " + name
                                    + " has system versioning, whose history the binary log mixes with its rows. Turn that off, or exclude it and the tables that cascade from it"));
        }
        if (status.ignored().contains(name.schema())
                || (!status.logged().isEmpty() && !status.logged().contains(name.schema()))) {
            problems.add(Problem.of("The server does not log the database of " + name
                    + ". Change binlog_do_db or binlog_ignore_db in its configuration, and restart it"));
        }
        table.columns().stream()
                .filter(column -> column.column().type().kind() == ValueKind.OTHER)
                .forEach(
                        column -> problems.add(
                                column.type().name().contains("mariadb-5.3")
                                        ? Problem.of(
                                                "Column " + column.name() + " of " + name
                                                        + " has a format of MariaDB 5.3, which the binary log does not describe",
                                                alter + " FORCE")
                                        : Problem.of(
                                                "Column " + column.name() + " of " + name + " has the type "
                                                        + column.type().name()
                                                        + ", which this source cannot read. Change the column's type, or exclude the table")));
        return problems;
    }
}
