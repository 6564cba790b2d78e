package io.wakeline.cdc.extract;

import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TablePattern;
import java.util.List;

/** The events of one source transaction in a handler's tables, in their order. Each chunk of a load is a transaction too. */
public final class TransactionEvent {
    private final List<RowEvent<Row>> events;
    private final boolean partial;

    TransactionEvent(List<RowEvent<Row>> events, boolean partial) {
        this.events = events;
        this.partial = partial;
    }

    /** Returns the events, of which there is at least one. {@link RowEvent#as} reads an event's rows as a record. */
    public List<RowEvent<Row>> events() {
        return events;
    }

    /** Returns the events of one table or pattern, with their rows as a record or a bean. */
    public <T> List<RowEvent<T>> events(String table, Class<T> type) {
        TablePattern pattern = TablePattern.parse(table);
        return events.stream()
                .filter(event -> pattern.matches(event.change().table()))
                .map(event -> event.as(type))
                .toList();
    }

    /** The database's own id and position of the transaction. */
    public SourceTransaction source() {
        return events.get(0).change().source();
    }

    /** Whether this may be only a part of the transaction: it was too large for one call, the instance resumed inside
     * it, or one of its changes was skipped. */
    public boolean isPartial() {
        return partial;
    }

    /** Shows no value of a row, so it is safe to log. */
    @Override
    public String toString() {
        return events.size() + " events of transaction "
                + events.get(0).change().transaction();
    }
}
