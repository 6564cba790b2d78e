package io.wakeline.cdc.extract.internal.iterate;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.Deadline;
import java.time.Duration;
import java.util.List;

/** When an extraction ends by itself, which is only ever between transactions. */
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

    /** When a wait that begins now gives up. */
    Deadline waitLimit() {
        return Deadline.after(idleTime).orEarlier(timeLimit);
    }
}
