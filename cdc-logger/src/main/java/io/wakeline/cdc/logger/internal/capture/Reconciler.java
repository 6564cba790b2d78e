package io.wakeline.cdc.logger.internal.capture;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.LoggedTable;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.Remedies;
import io.wakeline.cdc.spi.SourceSession;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Compares the source's tables, the registrations and the log, and works out what has to be loaded. */
final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);

    /** The tables that need a load and can have one, and why other registered tables are not captured. */
    record Outcome(Set<TableName> toLoad, List<String> problems) {}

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
        Findings findings = new Findings(session, tables);
        boolean afterGap = !tables.all().isEmpty() || recorder.hasSourceState();
        refuseIfAny(
                Stream.concat(findings.ofSource().stream(), afterGap ? Stream.empty() : findings.ofTables().stream())
                        .toList());
        recorder.sourceIdentity(findings.identity());
        session.follow(findings.fit().keySet(), recorder);
        if (!settings.initialLoad() && !afterGap) {
            findings.fit().values().forEach(tables::adopt);
            recorder.commitNotices();
        }
        return outcome(findings, session);
    }

    /** An unfit table now goes stale, and the others go on. */
    Outcome reconcile(SourceSession session) {
        Findings findings = new Findings(session, tables);
        refuseIfAny(findings.ofSource());
        recorder.sourceIdentity(findings.identity());
        for (LoggedTable table : tables.all()) {
            Admission admission = tables.registrations().admit(table.name()).orElse(null);
            Optional<String> refusal = findings.refusal(table.name());
            if (table.awaitsLoad() && refusal.isEmpty() && !findings.fit().containsKey(table.name())) {
                tables.reload(table.name(), table.staleReason() + LoggedTable.IN_VAIN);
            } else if (admission == null) {
                tables.stale(table.name(), LoggedTable.REGISTRATION + "no longer captures it");
            } else if (refusal.isPresent()) {
                tables.stale(table.name(), refusal.get());
            } else if (!admission.columns().equals(table.columnList())) {
                tables.stale(table.name(), LoggedTable.REGISTRATION + "has another column list");
            }
        }
        recorder.commitNotices();
        session.follow(findings.fit().keySet(), recorder);
        return outcome(findings, session);
    }

    private void refuseIfAny(List<Problem> problems) {
        List<String> mistakes =
                groupsChecked ? List.of() : tables.registrations().unmatchedRules();
        groupsChecked = true;
        if (!problems.isEmpty()) {
            throw new WakelineException(Stream.of(mistakes, Problem.report(problems))
                    .flatMap(List::stream)
                    .collect(Collectors.joining("\n")));
        }
        ConfigurationException.throwIfAny(mistakes);
    }

    private Outcome outcome(Findings findings, SourceSession session) {
        List<String> problems = new ArrayList<>(
                findings.ofTables().stream().map(Problem::toString).toList());
        Set<TableName> toLoad = new TreeSet<>();
        for (TableName name : findings.fit().keySet()) {
            LoggedTable table = tables.find(name);
            boolean asked =
                    table == null || table.staleReason().startsWith(LoggedTable.ASKED_FOR) || table.deregistered();
            if (table != null && table.stale() && !asked && session.size(name) > settings.reloadLimit()) {
                problems.add("Table " + name + " is stale, because " + table.staleReason()
                        + ". It is larger than " + settings.reloadLimit()
                        + " bytes, so it is not loaded unasked. Run: " + Remedies.reload(name));
            } else if (table == null || table.stale()) {
                toLoad.add(name);
            }
        }
        Set<String> messages = new LinkedHashSet<>(problems);
        messages.addAll(findings.warnings());
        messages.stream().filter(message -> !reported.contains(message)).forEach(LOG::warn);
        reported = messages;
        tables.takeStaleMarked();
        return new Outcome(toLoad, List.copyOf(problems));
    }
}
