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
 * Builds a sink from typed functions that write to your own tables, exactly once. They run in the database transaction
 * that stores the checkpoint, in the table {@code wakeline_checkpoints}, under the connection's own settings. All else is
 * as with {@link Handlers}, in one lane.
 */
public final class JdbcHandlers {
    private JdbcHandlers() {}

    /** A function that works on the connection, and leaves the commit to the sink. Closing the connection does nothing. */
    @FunctionalInterface
    public interface Handler<E> {
        void handle(E event, Connection connection) throws Exception;
    }

    /** The sink keeps one of its connections for as long as it runs. */
    public static Builder builder(DataSource dataSource) {
        return new Builder(new UsersTransaction(Target.of(dataSource)));
    }

    /** Each method does what that of {@link Handlers.Builder} does. */
    public static final class Builder {
        private final UsersTransaction transaction;
        private final Handlers.Builder handlers;

        private Builder(UsersTransaction transaction) {
            this.transaction = transaction;
            this.handlers = Handlers.builder(transaction);
        }

        /** Handles each change of a table or a pattern, with its rows as this type, on the transaction's connection. */
        public <T> Builder on(String table, Class<T> type, Handler<RowEvent<T>> handler) {
            handlers.on(table, type, event -> handler.handle(event, transaction.connection()));
            return this;
        }

        /** The same for several changes at a time. */
        public <T> Builder onBatch(String table, Class<T> type, Handler<List<RowEvent<T>>> handler) {
            handlers.onBatch(table, type, events -> handler.handle(events, transaction.connection()));
            return this;
        }

        /** Handles the changes of several tables together, with one call for each source transaction. */
        public Builder onTransaction(List<String> tables, Handler<TransactionEvent> handler) {
            handlers.onTransaction(tables, event -> handler.handle(event, transaction.connection()));
            return this;
        }

        /** The same for several transactions at a time. */
        public Builder onTransactions(List<String> tables, Handler<List<TransactionEvent>> handler) {
            handlers.onTransactions(tables, events -> handler.handle(events, transaction.connection()));
            return this;
        }

        /** Is called once for each distinct key of a source transaction. */
        public <K> Builder onKey(KeyMapping<K> keys, Handler<KeyEvent<K>> handler) {
            handlers.onKey(keys, event -> handler.handle(event, transaction.connection()));
            return this;
        }

        /** Hears that a table was dropped or renamed. */
        public Builder onDrop(String table, Handler<DropEvent> handler) {
            handlers.onDrop(table, outsideAttempts(handler));
            return this;
        }

        /** Hears of loads, new schemas and stale marks, in order with the changes and in the same transaction. */
        public Builder onNotice(Handler<TableNotice> handler) {
            handlers.onNotice(outsideAttempts(handler));
            return this;
        }

        /** Such a call does not pass through the transaction, which would otherwise notice a lost connection. */
        private <E> Handlers.Handler<E> outsideAttempts(Handler<E> handler) {
            return event -> {
                try {
                    handler.handle(event, transaction.connection());
                } catch (Exception failure) {
                    JdbcCheckpoints.requireNotLost(failure);
                    throw failure;
                }
            };
        }

        /** The most changes in one batch, 500 by default. */
        public Builder batchSize(int changes) {
            handlers.batchSize(changes);
            return this;
        }

        /** Commits after this many changes, 1,000 by default. Only a transaction that has more is split. */
        public Builder commitEveryChanges(int changes) {
            handlers.commitEveryChanges(changes);
            return this;
        }

        /** How often a change is tried again, and after what first pause, which then doubles. By default 3 times, from 100 ms. */
        public Builder retries(int count, Duration pause) {
            handlers.retries(count, pause);
            return this;
        }

        /** The mapper for JSON columns that are read into your own types. */
        public Builder json(ObjectMapper mapper) {
            handlers.json(mapper);
            return this;
        }

        /** The sink to publish to. It connects to nothing yet. */
        public ChangeSink build() {
            return handlers.build();
        }
    }
}
