package io.wakeline.cdc.logger.internal.capture;

import com.google.common.collect.Maps;
import io.wakeline.cdc.CaptureRegistration;
import io.wakeline.cdc.LogId;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.logger.internal.format.RegistrationBook;
import io.wakeline.cdc.logger.internal.registration.Admission;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.store.LogWriter;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.spi.SourceContext;
import io.wakeline.cdc.spi.SourcePoint;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/** Answers a source's questions from a journal and its registrations. */
final class CaptureContext implements SourceContext {
    private final Journal journal;
    private final CapturedTables tables;
    private final List<Runnable> aborts = new CopyOnWriteArrayList<>();

    CaptureContext(Journal journal, CapturedTables tables) {
        this.journal = journal;
        this.tables = tables;
    }

    @Override
    public LogId log() {
        return journal.log();
    }

    @Override
    public Optional<SourcePoint> resumeAfter() {
        return Optional.ofNullable(journal.sourcePosition())
                .map(position -> new SourcePoint(position, journal.manifest().sourceState()));
    }

    @Override
    public byte[] formerState() {
        return journal.manifest().sourceState().clone();
    }

    @Override
    public Map<String, byte[]> stateParts() {
        return Map.copyOf(Maps.transformValues(journal.manifest().sourceParts().toMap(), byte[]::clone));
    }

    @Override
    public Optional<CaptureRegistration> registration(TableName table) {
        return tables.registrations().admit(table).map(Admission::definition);
    }

    @Override
    public boolean excludes(TableName table) {
        return tables.registrations().excludes(table);
    }

    @Override
    public Set<String> eventRules() {
        RegistrationBook book = tables.registrations().book();
        Set<String> rules = book.definitions().stream()
                .map(RegistrationBook.Definition::current)
                .filter(CaptureRegistration::onlyEvents)
                .map(registration -> "+" + registration.table() + " " + registration.status())
                .collect(Collectors.toCollection(HashSet::new));
        if (!rules.isEmpty()) {
            book.excludes().forEach(excluded -> rules.add("-" + excluded));
            book.statuses()
                    .forEach((name, status) ->
                            rules.add((status == CaptureRegistration.Status.ACTIVE ? "+" : "-") + name + " " + status));
        }
        return rules;
    }

    @Override
    public Optional<Scratch> scratch() {
        return journal instanceof LogWriter log
                ? Optional.of(
                        new Scratch(log.folder(), log.settings().retention().reserve()))
                : Optional.empty();
    }

    @Override
    public void onAbort(Runnable action) {
        aborts.add(action);
    }

    /** Any thread may call it. */
    void abort() {
        aborts.forEach(Runnable::run);
    }

    void forgetSession() {
        aborts.clear();
    }
}
