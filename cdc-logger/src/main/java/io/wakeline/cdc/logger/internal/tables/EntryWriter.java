package io.wakeline.cdc.logger.internal.tables;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.SourceTransaction;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.internal.status.Counts;
import io.wakeline.cdc.logger.internal.rows.StoreFollower;
import io.wakeline.cdc.logger.internal.store.Journal;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoggedTable;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes the entries of the open transaction to a journal and to the row store. {@link CapturedTables} ends the
 * transaction, so that entries are never committed without the tables' states.
 */
public final class EntryWriter {
    private final Journal journal;
    private final Optional<StoreFollower> store;
    private final Counts counts;
    private final Map<String, byte[]> stateParts = new HashMap<>();
    private byte @Nullable [] state;
    private @Nullable Instant committedAt;
    private SourceTransaction source = SourceTransaction.NONE;

    public EntryWriter(Journal journal, Optional<StoreFollower> store, Counts counts) {
        this.journal = journal;
        this.store = store;
        this.counts = counts;
    }

    public boolean inTransaction() {
        return committedAt != null;
    }

    public void begin(Instant time) {
        if (inTransaction()) {
            throw new WakelineException("The source began a transaction inside another");
        }
        committedAt = time;
    }

    public void identify(SourceTransaction transaction) {
        source = transaction;
    }

    /** Runs a step whose changes were not made by the source's transaction, and so are not attributed to it. */
    void withoutSource(Runnable step) {
        SourceTransaction transaction = source;
        source = SourceTransaction.NONE;
        step.run();
        source = transaction;
    }

    /** Counts a change for the status, once, however many entries it takes. */
    public void count(TableName table, Operation operation) {
        counts.add(table, operation);
    }

    /** Appends a change whose rows already have the logged schema. */
    public void append(int group, Audience audience, Operation operation, Row before, Row after) {
        append(group, audience, new Change(journal.nextPosition(), time(), operation, before, after, false, source));
    }

    public void appendStale(int group, Audience audience, Operation operation, Row before, Row after) {
        append(group, audience, new Change(journal.nextPosition(), time(), operation, before, after, true, source));
    }

    /** Writes a notice about all rows of a table, and about this transaction alone. */
    void note(LoggedTable table, Audience audience, TableNotice.Kind kind, Row backfill) {
        String reason = table.schema().wholeRows() ? "" : table.staleReason();
        append(table.group(), audience, new TableNotice(journal.nextPosition(), time(), kind, backfill, reason));
    }

    void note(
            LoggedTable table,
            Audience audience,
            TableNotice.Kind kind,
            String reason,
            Bounds bounds,
            TableNotice.Span span) {
        Row none = Row.empty(table.schema());
        append(
                table.group(),
                audience,
                new TableNotice(journal.nextPosition(), time(), kind, none, reason, bounds, span));
    }

    /** Writes a cascade notice. Direct mode counts it like a change. */
    void cascade(LoggedTable table, Bounds rows, Row set) {
        journal.step(2);
        TableNotice notice = new TableNotice(
                journal.nextPosition(),
                time(),
                TableNotice.Kind.CASCADE,
                set,
                "",
                rows,
                TableNotice.Span.ONE_TRANSACTION);
        append(table.group(), Audience.EVERYONE, notice);
    }

    private void append(int group, Audience audience, LogEntry entry) {
        if (store.isPresent() && audience.includes(Audience.STORE_NAME)) {
            store.get().follow(entry);
        }
        journal.append(group, audience, entry);
    }

    public void state(byte[] whole) {
        state = whole.clone();
    }

    public void state(String part, byte[] bytes) {
        stateParts.put(part, bytes.clone());
    }

    void commit(byte @Nullable [] position, Collection<LoggedTable> changedTables) {
        boolean changed = !changedTables.isEmpty() || state != null || !stateParts.isEmpty();
        if (!changedTables.isEmpty()) {
            journal.manifest(journal.manifest().withTables(changedTables));
        }
        if (state != null) {
            journal.manifest(journal.manifest().withSourceState(state));
        }
        if (!stateParts.isEmpty()) {
            journal.manifest(journal.manifest().withSourceParts(stateParts));
        }
        if (changed || inTransaction() || !Arrays.equals(position, journal.sourcePosition())) {
            journal.commit(position);
        }
        store.ifPresent(StoreFollower::transactionCommitted);
        forget();
    }

    void rollback() {
        journal.rollback();
        store.ifPresent(StoreFollower::transactionRolledBack);
        forget();
    }

    private void forget() {
        state = null;
        stateParts.clear();
        committedAt = null;
        source = SourceTransaction.NONE;
    }

    /** An entry outside a transaction begins one. */
    private Instant time() {
        if (committedAt == null) {
            committedAt = journal.time();
        }
        return committedAt;
    }
}
