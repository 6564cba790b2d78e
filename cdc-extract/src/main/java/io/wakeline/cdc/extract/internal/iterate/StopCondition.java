package io.wakeline.cdc.extract.internal.iterate;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.List;

/** Decides when a continuous extraction ends, which is always between transactions. */
public final class StopCondition {
    private final Duration idleTime;
    private final Deadline timeLimit;
    private final List<TablePattern> eventTables;
    private boolean eventSeen;

    public StopCondition(Duration idleTime, Duration timeLimit, List<TablePattern> eventTables) {
        this.idleTime = idleTime;
        this.timeLimit = Deadline.after(timeLimit);
        this.eventTables = List.copyOf(eventTables);
    }

    public boolean watches(TableSchema schema) {
        return !eventTables.isEmpty() && eventTables.stream().anyMatch(table -> table.matches(schema.table()));
    }

    /** Neither a loaded row nor the truncate before it is an event. */
    public void observe(LogEntry entry) {
        if (watches(entry.schema())
                && entry instanceof Change change
                && change.operation() != Operation.LOAD
                && change.operation() != Operation.TRUNCATE) {
            eventSeen = true;
        }
    }

    boolean isReached() {
        return eventSeen || timeLimit.passed();
    }

    /** The deadline for a wait that starts now. */
    Deadline waitLimit() {
        return Deadline.after(idleTime).orEarlier(timeLimit);
    }
}
