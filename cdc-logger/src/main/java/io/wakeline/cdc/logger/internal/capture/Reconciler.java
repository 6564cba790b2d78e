package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.Survey;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares the source's tables, the registrations and the log, and works out what has to be loaded. */
final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);

    /** The tables that need a load and can have one, and why other registered tables are not captured. */
    record Outcome(Set<TableName> toLoad, List<String> problems) {}

    private static final class Findings {
        final List<String> fatal = new ArrayList<>();
        final List<String> problems = new ArrayList<>();
        final List<String> warnings = new ArrayList<>();
        final Map<TableName, TableSchema> fit = new TreeMap<>();
        final Map<TableName, String> refusals = new TreeMap<>();
    }

    private final Recorder recorder;
    private final CapturedTables tables;
    private final CaptureSettings settings;
    private boolean groupsChecked;
    private Set<String> reported = Set.of();

    Reconciler(Recorder recorder, CaptureSettings settings) {
        this.recorder = recorder;
        this.tables = recorder.tables();
        this.settings = settings;
    }

    /** Checks everything before the source creates anything, and refuses if any registered table is unfit. */
    Outcome firstStart(SourceSession session) {
        Findings findings = survey(session);
        boolean afterGap = !tables.all().isEmpty();
        findings.fatal.addAll(afterGap ? List.of() : findings.problems);
        refuseIfFatal(findings);
        session.follow(findings.fit.keySet(), recorder);
        if (!settings.initialLoad() && !afterGap) {
            findings.fit.values().forEach(tables::adopt);
            recorder.commitNotices();
        }
        return outcome(findings, session);
    }

    /** An unfit table now goes stale, and the others go on. */
    Outcome reconcile(SourceSession session) {
        Findings findings = survey(session);
        refuseIfFatal(findings);
        for (LoggedTable table : tables.all()) {
            Admission admission = tables.registrations().admit(table.name()).orElse(null);
            if (admission == null) {
                tables.stale(table.name(), CapturedTables.REGISTRATION + "no longer captures it");
            } else if (findings.refusals.containsKey(table.name())) {
                tables.stale(table.name(), findings.refusals.get(table.name()));
            } else if (!admission.columns().equals(table.columnList())) {
                tables.stale(table.name(), CapturedTables.REGISTRATION + "has another column list");
            }
        }
        recorder.commitNotices();
        session.follow(findings.fit.keySet(), recorder);
        return outcome(findings, session);
    }

    List<String> problems(SourceSession session) {
        Findings findings = survey(session);
        return Stream.of(
                        findings.fatal,
                        findings.problems,
                        tables.registrations().unmatchedRules())
                .flatMap(List::stream)
                .toList();
    }

    private void refuseIfFatal(Findings findings) {
        List<String> mistakes =
                groupsChecked ? List.of() : tables.registrations().unmatchedRules();
        groupsChecked = true;
        if (!findings.fatal.isEmpty()) {
            findings.fatal.addAll(mistakes);
            throw new WakelineException(String.join("\n", findings.fatal));
        }
        ConfigurationException.throwIfAny(mistakes);
    }

    private Findings survey(SourceSession session) {
        Survey survey = session.survey(tables.registrations()::concerns);
        List<TableName> present =
                survey.tables().stream().map(TableSchema::table).toList();
        // A table that is gone stays registered, for the sake of its changes that are still to come.
        tables.registrations(RegistrationEdits.withTables(
                tables.registrations().book(),
                Stream.concat(present.stream(), tables.all().stream().map(LoggedTable::name))
                        .toList()));
        Registrations registrations = tables.registrations();
        Findings findings = new Findings();
        findings.fatal.addAll(survey.problems());
        for (TableSchema schema : survey.tables()) {
            registrations.admit(schema.table()).ifPresent(admission -> judge(schema, admission, survey, findings));
        }
        findings.problems.addAll(findings.refusals.values());
        for (CaptureRegistration registration : registrations.unmatched(present)) {
            if (registration.table().exactName().isPresent()) {
                findings.problems.add(
                        "The source has no table " + registration.table() + " that can be captured. Check "
                                + "the name; views, partitions and unlogged tables do not count");
            } else if (!registration.table().toString().equals("*.*")) {
                findings.warnings.add("No table matches " + registration.table() + " yet");
            }
        }
        findings.warnings.addAll(registrations.unmatchedSchemas(findings.fit.keySet()));
        return findings;
    }

    private void judge(TableSchema schema, Admission admission, Survey survey, Findings findings) {
        TableName name = schema.table();
        String ofColumns =
                admission.columns().isEmpty() ? "" : new ColumnFilter(schema, admission, tables.find(name)).problem();
        LoggedTable origin = tables.find(survey.origins().getOrDefault(name, name));
        if (origin != null
                && !origin.name().equals(name)
                && !origin.withheld().isEmpty()
                && admission.columns().isEmpty()
                && admission.registered().definition().table().exactName().isEmpty()) {
            ofColumns = "Table " + name + " holds rows of " + origin.name()
                    + ", whose column list leaves columns out. A pattern does not capture it: register it by name";
        }
        String refusal = (survey.refusals().getOrDefault(name, "") + "\n" + ofColumns).strip();
        if (refusal.isEmpty()) {
            findings.fit.put(name, schema);
        } else {
            findings.refusals.put(name, refusal);
        }
    }

    private Outcome outcome(Findings findings, SourceSession session) {
        Set<TableName> toLoad = new TreeSet<>();
        for (TableName name : findings.fit.keySet()) {
            LoggedTable table = tables.find(name);
            boolean asked = table == null
                    || table.staleReason().startsWith(LoggedTable.ASKED_FOR)
                    || table.staleReason().startsWith(CapturedTables.REGISTRATION);
            if (table != null && table.stale() && !asked && session.size(name) > settings.reloadLimit()) {
                findings.problems.add("Table " + name + " is stale, because " + table.staleReason()
                        + ". It is larger than " + settings.reloadLimit()
                        + " bytes, so it is not loaded unasked. Run: cdc reload FILE " + name);
            } else if (table == null || table.stale()) {
                toLoad.add(name);
            }
        }
        Set<String> messages = new LinkedHashSet<>(findings.problems);
        messages.addAll(findings.warnings);
        messages.stream().filter(message -> !reported.contains(message)).forEach(LOG::warn);
        reported = messages;
        tables.takeStaleMarked();
        return new Outcome(toLoad, List.copyOf(findings.problems));
    }
}
