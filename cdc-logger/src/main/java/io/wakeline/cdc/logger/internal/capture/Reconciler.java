package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.CaptureRegistration;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares the source's tables, the registrations and the log, and works out what has to be loaded. */
final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);

    /** The tables that need a load and can have one, and why other registered tables are not captured. */
    record Outcome(Set<TableName> toLoad, List<String> problems) {}

    private final Registrations registrations;
    private final Recorder recorder;
    private final boolean initialLoad;
    private Set<String> reported = Set.of();

    Reconciler(Registrations registrations, Recorder recorder, boolean initialLoad) {
        this.registrations = registrations;
        this.recorder = recorder;
        this.initialLoad = initialLoad;
    }

    /** Checks everything before the source creates anything, and refuses if any registered table is unfit. */
    Outcome firstStart(SourceSession session) {
        Findings findings = survey(session);
        if (!findings.fatal.isEmpty() || !findings.problems.isEmpty()) {
            findings.fatal.addAll(findings.problems);
            throw new WakelineException(String.join("\n", findings.fatal));
        }
        session.follow(findings.fit.keySet(), recorder);
        if (!initialLoad) {
            findings.fit.values().forEach(recorder::adopt);
            recorder.commitNotices();
        }
        return outcome(findings);
    }

    /** An unfit table now goes stale, and the others go on. */
    Outcome reconcile(SourceSession session) {
        Findings findings = survey(session);
        if (!findings.fatal.isEmpty()) {
            throw new WakelineException(String.join("\n", findings.fatal));
        }
        for (LoggedTable table : recorder.tables()) {
            Admission admission = registrations.admit(table.name()).orElse(null);
            if (admission == null) {
                recorder.stale(table.name(), "it is no longer captured");
            } else if (findings.refusals.containsKey(table.name())) {
                recorder.stale(table.name(), findings.refusals.get(table.name()));
            } else if (!admission.columns().equals(table.columnList())) {
                recorder.stale(table.name(), "its column list has changed");
            }
        }
        recorder.commitNotices();
        session.follow(findings.fit.keySet(), recorder);
        return outcome(findings);
    }

    private static final class Findings {
        final List<String> fatal = new ArrayList<>();
        final List<String> problems = new ArrayList<>();
        final List<String> warnings = new ArrayList<>();
        final Map<TableName, TableSchema> fit = new TreeMap<>();
        final Map<TableName, String> refusals = new TreeMap<>();
    }

    private Findings survey(SourceSession session) {
        Survey survey = session.survey(table -> registrations.admit(table).isPresent());
        Findings findings = new Findings();
        findings.fatal.addAll(survey.problems());
        findings.refusals.putAll(survey.refusals());
        for (TableSchema schema : survey.tables()) {
            TableName name = schema.table();
            Admission admission = registrations.admit(name).orElseThrow();
            String problem = admission.columns().isEmpty()
                    ? ""
                    : new ColumnFilter(schema, admission, recorder.table(name)).problem();
            if (!problem.isEmpty()) {
                findings.refusals.merge(name, problem, (first, second) -> first + "\n" + second);
            } else if (!findings.refusals.containsKey(name)) {
                findings.fit.put(name, schema);
            }
        }
        findings.problems.addAll(findings.refusals.values());
        for (CaptureRegistration registration : registrations.unmatched(
                survey.tables().stream().map(TableSchema::table).toList())) {
            if (registration.table().exactName().isPresent()) {
                findings.problems.add(
                        "The source has no table " + registration.table() + " that can be captured. Check "
                                + "the name; views, partitions and unlogged tables do not count");
            } else {
                findings.warnings.add("No table matches " + registration.table() + " yet");
            }
        }
        return findings;
    }

    private Outcome outcome(Findings findings) {
        Set<String> messages = new LinkedHashSet<>(findings.problems);
        messages.addAll(findings.warnings);
        messages.stream().filter(message -> !reported.contains(message)).forEach(LOG::warn);
        reported = messages;
        Set<TableName> toLoad = new TreeSet<>();
        for (TableName name : findings.fit.keySet()) {
            LoggedTable table = recorder.table(name);
            if (table == null || table.stale()) {
                toLoad.add(name);
            }
        }
        recorder.takeStaleMarked();
        return new Outcome(toLoad, List.copyOf(findings.problems));
    }
}
