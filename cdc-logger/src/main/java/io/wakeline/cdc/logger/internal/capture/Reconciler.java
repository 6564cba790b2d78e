package io.wakeline.cdc.logger.internal.capture;

import com.google.common.collect.Sets;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.logger.internal.format.Manifest;
import io.wakeline.cdc.logger.internal.load.DueLoad;
import io.wakeline.cdc.logger.internal.load.Schedule;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.internal.tables.WholeRows;
import io.wakeline.cdc.logger.spi.CaptureTerms;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoadCursor;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.Predecessors;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.logger.spi.TableState;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Problem;
import io.wakeline.cdc.spi.SourceName;
import io.wakeline.cdc.spi.SourceSession;
import io.wakeline.cdc.spi.SourceStream;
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

    private final Journal journal;
    private final CapturedTables tables;
    private final WholeRows wholeRows;
    private final CaptureSettings settings;
    private final Schedule schedule;
    private boolean groupsChecked;
    private Set<String> reported = Set.of();

    Reconciler(
            Journal journal, CapturedTables tables, WholeRows wholeRows, CaptureSettings settings, Schedule schedule) {
        this.schedule = schedule;
        this.journal = journal;
        this.tables = tables;
        this.wholeRows = wholeRows;
        this.settings = settings;
    }

    /** Checks everything before the source creates any object, and throws if a registered table cannot be captured. */
    Outcome firstStart(SourceSession session, ChangeWriter recorder) {
        Findings findings = new Findings(session, tables, settings);
        boolean afterGap = !tables.all().isEmpty() || journal.manifest().sourceState().length > 0;
        refuseIfAny(
                findings,
                Stream.concat(findings.ofSource().stream(), afterGap ? Stream.empty() : findings.ofTables().stream())
                        .toList());
        Predecessors predecessors = new Predecessors(journal.folder());
        if (!afterGap) {
            lookForPredecessors(predecessors);
        }
        boolean skipsLoads =
                !settings.initialLoad() && !afterGap && predecessors.ids().isEmpty();
        identify(findings.fingerprint(), session.name());
        wholeRows.keepAlso(findings.relaying());
        session.follow(findings.fit().keySet(), recorder);
        findings.fit().values().stream()
                .filter(table -> tables.registrations().hasOnlyEvents(table.table()) || skipsLoads)
                .forEach(tables::adopt);
        tables.all().forEach(table -> wholeRows.review(table.name()));
        tables.commit();
        return outcome(findings, session);
    }

    /**
     * Looks for streams of lost logs. A stream that is still in use may belong to another pipeline with the same path,
     * or to a dead machine that the source has not noticed yet.
     */
    private void lookForPredecessors(Predecessors predecessors) {
        LogId log = journal.log();
        List<SourceStream> others = settings.source().streams().stream()
                .filter(stream -> !stream.log().equals(log))
                .toList();
        predecessors.requireNoneLeft(log, others);
        for (SourceStream stream : others) {
            if (stream.log().sharesPlaceWith(log)) {
                predecessors.add(Set.of());
            } else if (!stream.inUse()) {
                LOG.warn(
                        "{}. If it belongs to a lost directory of this pipeline, stop and run: {}",
                        stream.description(),
                        Remedies.recover(stream.log()));
            }
        }
    }

    /**
     * Reconciles after the first start. A table that can no longer be captured becomes stale, and the others continue.
     */
    Outcome reconcile(SourceSession session, ChangeWriter recorder) {
        Findings findings = new Findings(session, tables, settings);
        refuseIfAny(findings, findings.ofSource());
        identify(findings.fingerprint(), session.name());
        wholeRows.keepAlso(findings.relaying());
        tables.all().forEach(table -> wholeRows.review(table.name()));
        tables.all().forEach(table -> review(table, findings));
        findings.fit().values().stream()
                .filter(table -> tables.registrations().hasOnlyEvents(table.table()))
                .forEach(this::followEvents);
        tables.commit();
        session.follow(findings.fit().keySet(), recorder);
        return outcome(findings, session);
    }

    private void review(LoggedTable table, Findings findings) {
        Admission admission = tables.registrations().admit(table.name()).orElse(null);
        Optional<String> refusal = findings.refusal(table.name());
        if (admission == null) {
            if (!(table.state() instanceof TableState.Suspended)) {
                tables.enter(table, new TableState.Suspended("its registration no longer captures it"));
            }
        } else if (refusal.isPresent()) {
            tables.markStale(table.name(), LoadCause.REFUSED, refusal.get());
        } else if (!admission.terms().equals(table.terms())
                && !table.stale()
                && (!admission.terms().eventsOnly() || table.load().isPresent())) {
            Set<String> unmasked = Sets.difference(
                    table.terms().masks().keySet(), admission.terms().masks().keySet());
            if (!unmasked.isEmpty()) {
                LOG.warn("The registration of {} no longer masks {}", table.name(), String.join(", ", unmasked));
            }
            tables.markStale(table.name(), LoadCause.REGISTRATION, difference(table.terms(), admission.terms()));
        } else if ((table.stale()
                        || (table.terms().eventsOnly()
                                && !table.loads().requests().isEmpty()))
                && !findings.fit().containsKey(table.name())) {
            // The source marks the table stale at its last change in the stream, which may come later than this.
            tables.enter(table, new TableState.Dropped());
        }
    }

    private static String difference(CaptureTerms before, CaptureTerms now) {
        if (before.eventsOnly() != now.eventsOnly()) {
            return "its registration " + (now.eventsOnly() ? "now" : "no longer") + " captures only events";
        }
        return "its registration has " + (before.masks().equals(now.masks()) ? "another column list" : "other masks");
    }

    /**
     * Makes an events-only table live before the source sends any events, because no load can recover a dropped event.
     */
    private void followEvents(TableSchema surveyed) {
        LoggedTable table = tables.find(surveyed.table());
        boolean madeUp = settings.source().eventTables().contains(surveyed.table());
        if (table == null
                || table.stale()
                || !table.terms()
                        .equals(tables.registrations()
                                .admit(table.name())
                                .orElseThrow()
                                .terms())
                || (madeUp && !table.loads().requests().isEmpty())) {
            tables.adopt(surveyed);
            if (!madeUp) {
                tables.recheck(surveyed.table());
            }
        }
    }

    private void identify(List<String> fingerprint, SourceName name) {
        Manifest manifest = journal.manifest();
        if (!fingerprint.equals(manifest.sourceFingerprint()) || !name.equals(manifest.sourceName())) {
            journal.manifest(manifest.withSource(fingerprint, name));
        }
    }

    private void refuseIfAny(Findings findings, List<Problem> problems) {
        List<String> mistakes = groupsChecked
                ? List.of()
                : Stream.concat(tables.registrations().unmatchedRules().stream(), findings.mistypedMasks().stream())
                        .toList();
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
            Optional<TableLoad> due = DueLoad.of(table);
            long limit = settings.loads().reloadLimit();
            if (table != null && table.stale() && due.isEmpty()) {
                problems.add("Table " + name + " is stale, because " + table.staleReason() + ". To load it, run: "
                        + Remedies.reload(name));
            } else if (limit < Long.MAX_VALUE
                    && table != null
                    && table.stale()
                    && DueLoad.requests(table).isEmpty()
                    && due.orElseThrow().cause().isUnasked()
                    && session.size(name) > limit) {
                problems.add("Table " + name + " is stale, because " + table.staleReason() + ". It is larger than "
                        + limit + " bytes, so it is not loaded unasked. Run: " + Remedies.reload(name));
            } else if (limit < Long.MAX_VALUE
                    && table != null
                    && due.filter(Reconciler::reloadsTableForPartition).isPresent()
                    && table.loads().requests().values().stream().allMatch(LoadCause::isUnasked)
                    && session.size(name) > limit) {
                table.loads()
                        .waiting()
                        .forEach(consumer -> problems.add(
                                "Table " + name + " is stale for " + consumer + ", because " + LoadCause.PARTITION
                                        + ". It is larger than " + limit + " bytes, so it is not loaded unasked. Run: "
                                        + Remedies.reloadFor(consumer, List.of(name))));
            } else if (due.isPresent()) {
                schedule.problem(name).ifPresentOrElse(problems::add, () -> toLoad.add(name));
            }
        }
        Set<String> messages = new LinkedHashSet<>(problems);
        messages.addAll(findings.warnings());
        messages.stream().filter(message -> !reported.contains(message)).forEach(LOG::warn);
        reported = messages;
        tables.reviewed();
        return new Outcome(toLoad, List.copyOf(problems));
    }

    private static boolean reloadsTableForPartition(TableLoad load) {
        return load.cause() == LoadCause.PARTITION
                && load.bounds().isAll()
                && load.cursor() instanceof LoadCursor.Start;
    }
}
