package io.wakeline.cdc.jdbc;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.DropEvent;
import io.wakeline.cdc.extract.Handlers;
import io.wakeline.cdc.extract.KeyEvent;
import io.wakeline.cdc.extract.KeyMapping;
import io.wakeline.cdc.extract.RowEvent;
import io.wakeline.cdc.extract.TransactionEvent;
import io.wakeline.cdc.jdbc.internal.handlers.UsersTransaction;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.ChangeSink;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;

/**
 * Builds a sink from typed functions that write to your own tables, exactly once. The functions run in the database
 * transaction that stores the checkpoint in the table {@code wakeline_checkpoints}. The sink leaves the connection's
 * session settings as they are. In all other respects this works like {@link Handlers} with one lane, so handlers are
 * called one at a time.
 */
public final class JdbcHandlers {
    private JdbcHandlers() {}

    /**
     * A function that does its work on the given connection. It must not commit or roll back the transaction, since the
     * sink does that. Closing the connection has no effect.
     */
    @FunctionalInterface
    public interface Handler<E> {
        void handle(E event, Connection connection) throws Exception;
    }

    /** Starts to set up handlers for this database. The sink holds one connection for as long as it runs. */
    public static Builder builder(DataSource dataSource) {
        return new Builder(new UsersTransaction(Target.of(dataSource)));
    }

    /** Collects the handlers. Each method works like the method of the same name in {@link Handlers.Builder}. */
    public static final class Builder {
        private final UsersTransaction transaction;
        private final Handlers.Builder handlers;

        private Builder(UsersTransaction transaction) {
            this.transaction = transaction;
            this.handlers = Handlers.builder(transaction);
        }

        /**
         * Handles each change of a table, or of the tables that match a pattern, with rows mapped to the given type.
         */
        public <T> Builder on(String table, Class<T> type, Handler<RowEvent<T>> handler) {
            handlers.on(table, type, event -> handler.handle(event, transaction.connection()));
            return this;
        }

        /** Like {@link #on}, but passes the changes in batches of up to {@link #batchSize}. */
        public <T> Builder onBatch(String table, Class<T> type, Handler<List<RowEvent<T>>> handler) {
            handlers.onBatch(table, type, events -> handler.handle(events, transaction.connection()));
            return this;
        }

        /** Handles the changes of several tables together, with one call for each source transaction. */
        public Builder onTransaction(List<String> tables, Handler<TransactionEvent> handler) {
            handlers.onTransaction(tables, event -> handler.handle(event, transaction.connection()));
            return this;
        }

        /** Like {@link #onTransaction}, but passes several transactions in each call. */
        public Builder onTransactions(List<String> tables, Handler<List<TransactionEvent>> handler) {
            handlers.onTransactions(tables, events -> handler.handle(events, transaction.connection()));
            return this;
        }

        /** Calls the handler once for each distinct key in a source transaction. */
        public <K> Builder onKey(KeyMapping<K> keys, Handler<KeyEvent<K>> handler) {
            handlers.onKey(keys, event -> handler.handle(event, transaction.connection()));
            return this;
        }

        /** Calls the handler when a matching table is dropped or renamed. A table with whole rows is never reported. */
        public Builder onDrop(String table, Handler<DropEvent> handler) {
            handlers.onDrop(table, retryingTransientFailures(handler));
            return this;
        }

        /**
         * Calls the handler when a load begins or ends, a schema changes, or a table becomes stale. Notices arrive in
         * order with the changes, and in the same database transaction.
         */
        public Builder onNotice(Handler<TableNotice> handler) {
            handlers.onNotice(retryingTransientFailures(handler));
            return this;
        }

        /**
         * Wraps a handler whose calls bypass {@code UsersTransaction.run}, so that its transient failures are retried
         * too.
         */
        private <E> Handlers.Handler<E> retryingTransientFailures(Handler<E> handler) {
            return event -> {
                try {
                    handler.handle(event, transaction.connection());
                } catch (Exception failure) {
                    JdbcCheckpoints.requireNotLost(failure);
                    throw failure;
                }
            };
        }

        /** Sets the maximum number of changes in one batch. The default is 500. */
        public Builder batchSize(int changes) {
            handlers.batchSize(changes);
            return this;
        }

        /**
         * Commits after this many changes, 1,000 by default. A source transaction is split only if it has more than
         * that.
         */
        public Builder commitEveryChanges(int changes) {
            handlers.commitEveryChanges(changes);
            return this;
        }

        /**
         * Sets how often a failed change is retried, and the first pause, which doubles with each retry. The default is
         * 3 retries, starting at 100 ms.
         */
        public Builder retries(int count, Duration pause) {
            handlers.retries(count, pause);
            return this;
        }

        /** Sets the mapper that reads JSON columns into your own types. */
        public Builder json(ObjectMapper mapper) {
            handlers.json(mapper);
            return this;
        }

        /** Builds the sink. It does not connect yet. */
        public ChangeSink build() {
            return handlers.build();
        }
    }
}
