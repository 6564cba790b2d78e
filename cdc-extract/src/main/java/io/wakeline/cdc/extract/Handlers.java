package io.wakeline.cdc.extract;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TablePattern;
import io.wakeline.cdc.extract.internal.handle.HandlerSettings;
import io.wakeline.cdc.extract.internal.handle.HandlerSink;
import io.wakeline.cdc.extract.internal.handle.TableHandler;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.RetryableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Builds a sink from typed functions, one for each table.
 *
 * <p>Each handler gets every change of its table at least once, in order. The sink commits inside large transactions and
 * loads, so a restart repeats little. A handler that throws is called again with the same change, a few times, and then
 * the instance stops there or hands the change to its dead-letter sink. A {@link RetryableException} says that something
 * is out of reach, and is retried for as long as it takes.
 */
public final class Handlers {
    public static final int DEFAULT_RETRIES = 3;
    public static final Duration DEFAULT_PAUSE = Duration.ofMillis(100);

    private Handlers() {}

    /** A function that may fail. */
    @FunctionalInterface
    public interface Handler<E> {
        void handle(E event) throws Exception;
    }

    /** Starts to set up handlers that get each change at least once. */
    public static Builder builder() {
        return new Builder(null);
    }

    /** For handlers that work in this transaction, and so take effect exactly once. */
    public static Builder builder(HandlerTransaction transaction) {
        return new Builder(transaction);
    }

    /** Needs at least one handler. The first whose table or pattern matches a table gets its changes. */
    public static final class Builder {
        private final @Nullable HandlerTransaction transaction;
        private final List<Function<@Nullable ObjectMapper, TableHandler>> handlers = new ArrayList<>();
        private Handler<TableNotice> notices = notice -> {};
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
            return add(table, type, TableHandler.Form.SINGLE, events -> {
                for (RowEvent<T> event : events) {
                    handler.handle(event);
                }
            });
        }

        /**
         * Handles them in batches, in their order. A batch is handed over when it is full or the sink commits, so it comes
         * after later changes of other tables. One that fails is halved until the change at fault is alone.
         */
        public <T> Builder onBatch(String table, Class<T> type, Handler<List<RowEvent<T>>> handler) {
            return add(table, type, TableHandler.Form.BATCHES, handler);
        }

        /** Tells of loads, stale marks and new schemas, each after all earlier changes have been handled. */
        public Builder onNotice(Handler<TableNotice> handler) {
            notices = handler;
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

        /** How often a change is tried again, and after what first pause, which then doubles. By default 3 times, from 100 ms. */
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

        /** The sink to publish to. It reports every mistake in the settings at once. */
        public ChangeSink build() {
            HandlerSettings settings = new HandlerSettings(
                    handlers.stream().map(handler -> handler.apply(json)).toList(),
                    notices,
                    transaction,
                    lanes,
                    batchSize,
                    commitEveryChanges,
                    retries,
                    firstPause);
            ConfigurationException.throwIfAny(settings.problems());
            return HandlerSink.of(settings);
        }

        private <T> Builder add(
                String table, Class<T> type, TableHandler.Form form, Handler<List<RowEvent<T>>> handler) {
            TablePattern pattern = TablePattern.parse(table);
            handlers.add(mapper -> new TableHandler(pattern, type, form, changes -> {
                List<RowEvent<T>> events = new ArrayList<>(changes.size());
                changes.forEach(change -> events.addAll(RowEvent.of(change, type, mapper)));
                handler.handle(events);
            }));
            return this;
        }
    }
}
