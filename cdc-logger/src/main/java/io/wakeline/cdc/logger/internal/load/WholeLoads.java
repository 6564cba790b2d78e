package io.wakeline.cdc.logger.internal.load;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.LoadStatus;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.internal.Backoff;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.internal.tables.CapturedTables;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.spi.ChangeWriter;
import io.wakeline.cdc.spi.Deadline;
import io.wakeline.cdc.spi.SourceSession;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The loads of a source that cannot read chunks. It delivers whole tables in one transaction, while its stream waits.
 */
public final class WholeLoads implements Loads {
    private final SourceSession session;
    private final Journal journal;
    private final CapturedTables tables;
    private final Schedule schedule;
    private final Backoff backoff = new Backoff();
    private SourceSession.@Nullable Load running;
    private Deadline next = Deadline.now();

    public WholeLoads(SourceSession session, Journal journal, CapturedTables tables, Schedule schedule) {
        this.session = session;
        this.journal = journal;
        this.tables = tables;
        this.schedule = schedule;
    }

    @Override
    public void plan(Set<TableName> wanted) {
        if (wanted.isEmpty()) {
            backoff.reset();
            next = Deadline.now();
        } else if (next.passed()) {
            journal.submit();
            // Such a source may be unable to load some tables without the rest.
            Stream<TableName> events = tables.all().stream()
                    .filter(table -> !table.stale())
                    .map(LoggedTable::name)
                    .filter(tables.registrations()::hasOnlyEvents);
            running = session.load(Stream.concat(wanted.stream(), events).collect(Collectors.toSet()));
        }
    }

    @Override
    public boolean isOutstanding() {
        return !schedule.tables().isEmpty();
    }

    @Override
    public boolean isBlocked() {
        return isOutstanding() && next.passed();
    }

    @Override
    public List<LoadStatus> status() {
        return schedule.status();
    }

    boolean isRunning() {
        return running != null;
    }

    void step(ChangeWriter writer) {
        if (!requireNonNull(running).step(writer)) {
            running = null;
            // If the load was given up, or a table is stale again at once, the stream gets a turn first.
            next = Deadline.after(backoff.next());
            schedule.plan(schedule.tables().stream()
                    .filter(table -> schedule.due(table).isPresent())
                    .collect(Collectors.toSet()));
        }
    }
}
