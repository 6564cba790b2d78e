package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.logger.RegisteredTable;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.registration.ColumnFilter;
import io.wakeline.cdc.logger.internal.registration.Registrations;
import io.wakeline.cdc.logger.internal.rows.WholeSchemas;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.Preview;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The result of checking one survey of the source against the registrations. */
final class Findings {
    private final CapturedTables tables;
    private final Survey survey;
    private final CaptureSettings settings;
    private final Map<TableName, TableSchema> fit = new TreeMap<>();
    private final Map<TableName, List<Problem>> refusals = new TreeMap<>();
    private final Map<TableName, List<Problem>> omissions = new TreeMap<>();
    private final List<String> warnings = new ArrayList<>();

    /** Surveys the source, and records the tables found in the registrations. */
    Findings(SourceSession session, CapturedTables tables, CaptureSettings settings) {
        this.settings = settings;
        this.tables = tables;
        this.survey = session.survey(tables.registrations()::concerns);
        List<TableName> present =
                survey.tables().stream().map(TableSchema::table).toList();
        // A dropped table stays registered, because the stream may still contain its changes.
        tables.registrations(tables.registrations()
                .book()
                .withTables(
                        Stream.concat(present.stream(), tables.all().stream().map(LoggedTable::name))
                                .toList()));

        tables.surveyed(survey.tables());
        Registrations registrations = tables.registrations();
        for (TableSchema schema : survey.tables()) {
            registrations.admit(schema.table()).ifPresent(admission -> judge(schema, admission));
        }
        for (CaptureRegistration registration : registrations.unmatched(present)) {
            Optional<TableName> named = registration.table().exactName();
            if (named.isPresent()) {
                omissions.put(
                        named.get(),
                        List.of(
                                Problem.of(
                                        "The source has no table " + registration.table()
                                                + " that can be captured. Check the name; views, partitions and unlogged tables do not count")));
            } else if (!registration.table().toString().equals("*.*")) {
                warnings.add("No table matches " + registration.table() + " yet");
            }
        }
        warnings.addAll(registrations.unmatchedSchemas(fit.keySet()));
    }

    /**
     * Returns the tables through which a cascade continues to another captured table. Empty if there is no row store to
     * keep their rows.
     */
    Set<TableName> relaying() {
        Map<TableName, TableSchema> all = new HashMap<>(fit);
        tables.all().stream()
                .filter(table ->
                        table.state() instanceof TableState.Live || table.state() instanceof TableState.Doubted)
                .forEach(table -> all.putIfAbsent(table.name(), table.schema()));
        Set<TableName> found = all.values().stream()
                .filter(child -> !tables.registrations().hasOnlyEvents(child.table()))
                .flatMap(child -> child.cascades().stream())
                .filter(cascade -> Optional.ofNullable(all.get(cascade.parent()))
                        .filter(cascade::continuesFrom)
                        .isPresent())
                .map(Cascade::parent)
                .collect(Collectors.toSet());
        return found.isEmpty() || settings.rowStore().get().isEmpty() ? Set.of() : found;
    }

    /** The tables that can be captured. */
    Map<TableName, TableSchema> fit() {
        return fit;
    }

    Optional<String> refusal(TableName table) {
        return Optional.ofNullable(refusals.get(table)).map(Findings::lines);
    }

    /** The problems that prevent capturing the source at all. */
    List<Problem> ofSource() {
        return survey.problems();
    }

    List<Problem> ofTables() {
        return Stream.of(refusals, omissions)
                .flatMap(each -> each.values().stream())
                .flatMap(List::stream)
                .toList();
    }

    /**
     * Finds masked registrations whose table name looks mistyped. A typo would expose the values that the masks should
     * hide.
     */
    List<String> mistypedMasks() {
        Registrations registrations = tables.registrations();
        return registrations.unmatched(registrations.book().tables()).stream()
                .filter(unmatched -> !unmatched.masks().isEmpty())
                .flatMap(unmatched -> fit.values().stream()
                        .filter(table -> unmatched.masks().keySet().stream()
                                        .allMatch(column -> table.find(column).isPresent())
                                && !registrations
                                        .admit(table.table())
                                        .orElseThrow()
                                        .terms()
                                        .masks()
                                        .keySet()
                                        .containsAll(unmatched.masks().keySet()))
                        .limit(1)
                        .map(table -> "Registration " + unmatched.table() + " has masks and matches no table, while "
                                + table.table() + " has those columns and is captured without masks. Check the name"))
                .toList();
    }

    List<String> warnings() {
        return warnings;
    }

    List<String> fingerprint() {
        return survey.fingerprint();
    }

    Preview preview(LogId log) {
        Set<TableName> relaying = relaying();
        boolean loadsNew = settings.initialLoad() || !tables.all().isEmpty();
        Registrations registrations = tables.registrations();
        Map<TableName, TableSchema> present =
                survey.tables().stream().collect(Collectors.toMap(TableSchema::table, schema -> schema));
        Map<TableName, Preview.Table> registered = new TreeMap<>();
        for (RegisteredTable each : registrations.list()) {
            boolean meant = each.status() != CaptureRegistration.Status.HISTORY
                    && each.definition().condense() != CaptureRegistration.Condense.NONE;
            if (meant) {
                String lack =
                        each.isCaptured() ? "the source does not have it" : "its registration is " + each.status();
                registered.put(
                        each.table(),
                        new Preview.Table(
                                TableSchema.builder(each.table())
                                        .registration(each.name())
                                        .build(),
                                false,
                                Optional.of(lack),
                                Map.of()));
            }
        }
        present.forEach((name, schema) -> registrations.admit(name).ifPresent(admission -> {
            LoggedTable logged = tables.find(name);
            ColumnFilter filter = new ColumnFilter(Row.empty(schema), admission, logged);
            registered.put(
                    name,
                    new Preview.Table(
                            admission.definition().keepsRows() || relaying.contains(name)
                                    ? WholeSchemas.of(filter.schema())
                                    : filter.schema(),
                            !filter.schema().eventsOnly()
                                    && (logged == null
                                            ? loadsNew
                                            : logged.loads().lastForAll() > 0),
                            refusal(name)
                                    .or(() -> Optional.ofNullable(omissions.get(name))
                                            .map(Findings::lines)),
                            filter.masks()));
        }));
        List<Problem> problems = Stream.of(
                        ofSource(),
                        ofTables(),
                        Stream.concat(registrations.unmatchedRules().stream(), mistypedMasks().stream())
                                .map(Problem::of)
                                .toList())
                .flatMap(List::stream)
                .toList();
        return new Preview(
                log,
                problems,
                List.copyOf(registered.values()),
                (fingerprint, table) -> !Collections.disjoint(fingerprint, fingerprint())
                        && registrations.admit(table).isPresent());
    }

    private void judge(TableSchema schema, Admission admission) {
        TableName name = schema.table();
        String ofColumns = admission.definition().withholds()
                ? new ColumnFilter(Row.empty(schema), admission, tables.find(name)).problem()
                : "";
        LoggedTable origin = tables.find(survey.origins().getOrDefault(name, name));
        if (origin != null
                && !origin.name().equals(name)
                && admission.definition().table().exactName().isEmpty()
                && ((!origin.withheld().isEmpty() && admission.terms().columns().isEmpty())
                        || !admission
                                .terms()
                                .masks()
                                .keySet()
                                .containsAll(origin.terms().masks().keySet()))) {
            ofColumns = "Table " + name + " holds rows of " + origin.name() + ", whose "
                    + (origin.withheld().isEmpty() ? "masks replace columns" : "column list leaves columns out")
                    + ". A pattern does not capture it: exclude it, or register it by name with the same "
                    + (origin.withheld().isEmpty() ? "masks" : "column list");
        }
        List<Problem> problems = Stream.concat(
                        survey.refusals().getOrDefault(name, List.of()).stream(),
                        Stream.concat(ofColumns.lines(), ofWholeRows(schema, admission).stream())
                                .map(Problem::of))
                .toList();
        if (problems.isEmpty()) {
            fit.put(name, schema);
        } else {
            refusals.put(name, problems);
        }
        Optional.ofNullable(survey.omissions().get(name)).ifPresent(missing -> omissions.put(name, missing));
    }

    /** Refuses whole rows if two rows may share a key, because a comparison could not match old rows to new ones. */
    private Optional<String> ofWholeRows(TableSchema schema, Admission admission) {
        if (!admission.definition().keepsRows() || !schema.deferrableKey() || schema.keyless()) {
            return settings.missingStoreProblem(admission.definition());
        }
        return Optional.of("Table " + schema.table()
                + " has wholeRows, but two of its rows may share a key. Register it without wholeRows, or give it a primary key that is not deferrable"
                + (schema.key().isEmpty() ? ", or run: " + schema.beforeImageRemedy() : ""));
    }

    private static String lines(List<Problem> problems) {
        return problems.stream().map(Problem::toString).collect(Collectors.joining("\n"));
    }
}
