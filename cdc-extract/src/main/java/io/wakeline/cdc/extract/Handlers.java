package io.wakeline.cdc.extract;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.internal.handle.Collector;
import io.wakeline.cdc.extract.internal.handle.DistinctKeys;
import io.wakeline.cdc.extract.internal.handle.HandlerSettings;
import io.wakeline.cdc.extract.internal.handle.HandlerSink;
import io.wakeline.cdc.extract.internal.handle.NoticeHandler;
import io.wakeline.cdc.extract.internal.handle.RowUse;
import io.wakeline.cdc.extract.internal.handle.SingleChanges;
import io.wakeline.cdc.extract.internal.handle.TableBatches;
import io.wakeline.cdc.extract.internal.handle.TableHandler;
import io.wakeline.cdc.extract.internal.handle.WholeTransactions;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Builds a sink from typed functions, one for each table.
 *
 * <p>Each handler gets every change of its table at least once, in order. The sink commits inside large transactions and
 * loads, so a restart repeats little. A handler that throws is called again with the same change, a few times, and then
 * the instance stops there or hands the change to its dead-letter sink. A {@link RetryableException} means that a service is unavailable, and is retried without limit.
 */
public final class Handlers {
    public static final int DEFAULT_RETRIES = 3;
    public static final Duration DEFAULT_PAUSE = Duration.ofMillis(100);

    private Handlers() {}

    /** A handler function, which may throw any exception. */
    @FunctionalInterface
    public interface Handler<E> {
        void handle(E event) throws Exception;
    }

    /** Starts to set up handlers that get each change at least once. */
    public static Builder builder() {
        return new Builder(null);
    }

    /** Starts to set up handlers that work inside the given transaction, and so take effect exactly once. */
    public static Builder builder(HandlerTransaction transaction) {
        return new Builder(transaction);
    }

    /**
     * Collects at least one handler, and the settings. A table's changes go to the first {@link #on} or
     * {@link #onBatch} handler that matches it. The handlers of transactions and keys get them as well.
     */
    public static final class Builder {
        private final @Nullable HandlerTransaction transaction;
        /** Each is made by {@link #build}, when the other settings are known. */
        private final List<Supplier<TableHandler>> handlers = new ArrayList<>();

        private final List<NoticeHandler> notices = new ArrayList<>();
        private boolean sharesTables;
        private @Nullable ObjectMapper json;
        private int lanes = 1;
        private int batchSize = 500;
        private int commitEveryChanges = 1000;
        private int retries = DEFAULT_RETRIES;
        private Duration firstPause = DEFAULT_PAUSE;

        private Builder(@Nullable HandlerTransaction transaction) {
            this.transaction = transaction;
        }

        /** Handles a table's events one by one. The type is a record, a bean, or {@link Row} itself. */
        public <T> Builder on(String table, Class<T> type, Handler<RowEvent<T>> handler) {
            return add(
                    table,
                    type,
                    (mapper, size) -> new SingleChanges(changes -> {
                        for (RowEvent<T> event : eventsOf(changes, type, mapper)) {
                            handler.handle(event);
                        }
                    }));
        }

        /**
         * Handles a table's events in batches, in order. A batch is handed over when it is full or the sink commits, so it comes
         * after later changes of other tables. A batch that fails is halved until the failing change is alone.
         */
        public <T> Builder onBatch(String table, Class<T> type, Handler<List<RowEvent<T>>> handler) {
            return add(
                    table,
                    type,
                    (mapper, size) ->
                            new TableBatches(changes -> handler.handle(eventsOf(changes, type, mapper)), size));
        }

        /**
         * Handles the changes of several tables or patterns together, with one call for each source transaction. One with more than 50,000
         * changes or 16 MB in the instance's tables comes {@linkplain TransactionEvent#isPartial in parts}. If a call fails for good, the instance
         * stops before that transaction's first change, or all its changes go to the dead-letter sink.
         */
        public Builder onTransaction(List<String> tables, Handler<TransactionEvent> handler) {
            return add(
                    usesOf(tables),
                    (mapper, size) ->
                            new WholeTransactions(parts -> handler.handle(transactionOf(parts.get(0), mapper)), 1));
        }

        /** Like {@link #onTransaction}, but passes several transactions in each call, until they have {@link #batchSize} changes or the sink commits. */
        public Builder onTransactions(List<String> tables, Handler<List<TransactionEvent>> handler) {
            return add(
                    usesOf(tables),
                    (mapper, size) -> new WholeTransactions(
                            parts -> handler.handle(parts.stream()
                                    .map(part -> transactionOf(part, mapper))
                                    .toList()),
                            size));
        }

        /**
         * Calls the handler once for each distinct key of a transaction, at the transaction's end. So an order and its twenty lines make one call. A
         * transaction that {@link #onTransaction} would get in parts makes one call for each key and part.
         */
        public <K> Builder onKey(KeyMapping<K> keys, Handler<KeyEvent<K>> handler) {
            return add(
                    keys.uses(),
                    (mapper, size) -> new DistinctKeys<K>(
                            change -> keys.keysOf(change, mapper),
                            (key, first) -> handler.handle(new KeyEvent<>(key, first))));
        }

        /** Calls the handler when a matching table is dropped or renamed. A table with whole rows is never reported. */
        public Builder onDrop(String table, Handler<DropEvent> handler) {
            notices.add(new NoticeHandler(
                    Optional.of(TablePattern.parse(table)),
                    TableNotice::isDrop,
                    notice -> handler.handle(new DropEvent(notice.table()))));
            return this;
        }

        /** Gives a table's changes to every handler that matches it, and not only to the first. */
        public Builder shareTables() {
            sharesTables = true;
            return this;
        }

        /** Calls the handler for each load, stale mark and new schema, after all earlier changes have been handled. */
        public Builder onNotice(Handler<TableNotice> handler) {
            notices.add(new NoticeHandler(Optional.empty(), notice -> true, handler));
            return this;
        }

        /**
         * Runs this many handlers at once, each on a thread of its own. The changes of one row keep their order, also when
         * its key changes, and so do those of a table that has no key or a batch handler. There is one lane by default.
         */
        public Builder lanes(int count) {
            lanes = count;
            return this;
        }

        /** The most changes in one batch, 500 by default. */
        public Builder batchSize(int changes) {
            batchSize = changes;
            return this;
        }

        /** Commits after this many changes, 1,000 by default. Only a transaction that has more is split. */
        public Builder commitEveryChanges(int changes) {
            commitEveryChanges = changes;
            return this;
        }

        /** Sets how often a failed call is retried, and the first pause, which doubles each time. The default is 3 retries from 100 ms. */
        public Builder retries(int count, Duration pause) {
            retries = count;
            firstPause = pause;
            return this;
        }

        /** Reads the columns that hold JSON with a mapper of your own. */
        public Builder json(ObjectMapper mapper) {
            json = mapper;
            return this;
        }

        /** Builds the sink to publish to. Reports every mistake in the settings at once. */
        public ChangeSink build() {
            HandlerSettings settings = new HandlerSettings(
                    handlers.stream().map(Supplier::get).toList(),
                    List.copyOf(notices),
                    transaction,
                    lanes,
                    batchSize,
                    commitEveryChanges,
                    retries,
                    firstPause);
            ConfigurationException.throwIfAny(settings.problems());
            return HandlerSink.of(settings);
        }

        private Builder add(String table, Class<?> type, CollectorFactory collector) {
            List<RowUse> uses = List.of(RowUse.of(TablePattern.parse(table), type));
            handlers.add(() -> new TableHandler(uses, !sharesTables, collector.with(json, batchSize)));
            return this;
        }

        private Builder add(List<RowUse> uses, CollectorFactory collector) {
            handlers.add(() -> new TableHandler(uses, false, collector.with(json, batchSize)));
            return this;
        }

        private interface CollectorFactory {
            Collector create(@Nullable ObjectMapper json, int batchSize);

            default Supplier<Collector> with(@Nullable ObjectMapper json, int batchSize) {
                return () -> create(json, batchSize);
            }
        }

        private static List<RowUse> usesOf(List<String> tables) {
            return tables.stream()
                    .map(table -> RowUse.of(TablePattern.parse(table), Row.class))
                    .toList();
        }

        private static TransactionEvent transactionOf(WholeTransactions.Part part, @Nullable ObjectMapper json) {
            return new TransactionEvent(
                    Collections.unmodifiableList(eventsOf(part.changes(), Row.class, json)), part.partial());
        }

        private static <T> List<RowEvent<T>> eventsOf(
                List<Change> changes, Class<T> type, @Nullable ObjectMapper json) {
            List<RowEvent<T>> events = new ArrayList<>(changes.size());
            changes.forEach(change -> events.addAll(RowEvent.of(change, type, json)));
            return events;
        }
    }
}
