package io.wakeline.cdc.spring;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.ConfigurationException;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.HandlerTransaction;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.RetryableException;
import io.wakeline.cdc.spi.SinkContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs listeners in a transaction of Spring's, and stores their checkpoint in it. A savepoint would not undo what a failed call has left
 * in a persistence context or a synchronization, so the whole transaction is rolled back, and the calls before that one are made again.
 */
final class SpringTransaction implements HandlerTransaction {
    private static final int ATTEMPTS_TO_REDO = 10;

    private record Open(TransactionStatus status, Connection connection) {}

    private final PlatformTransactionManager manager;
    private final DataSource dataSource;
    private final JdbcCheckpoints checkpoints;
    private JdbcCheckpoints.@Nullable Row row;
    private @Nullable Open open;

    private boolean hasFailed;
    private final List<Work> done = new ArrayList<>();

    SpringTransaction(PlatformTransactionManager manager, DataSource dataSource) {
        this.manager = manager;
        this.dataSource = dataSource;
        this.checkpoints = JdbcCheckpoints.of(dataSource);
    }

    @Override
    public Checkpoint open(SinkContext context) {
        row = checkpoints.take(context);
        return row.checkpoint();
    }

    @Override
    public Optional<Exception> run(Work work) {
        Optional<Exception> failure = call(work, resumed());
        if (failure.isEmpty()) {
            done.add(work);
        }
        return failure;
    }

    @Override
    public Optional<Exception> runAlone(Work work) {
        Work checked = () -> {
            work.run();
            requireSucceeded();
        };
        Optional<Exception> failure = run(checked);
        hasFailed |= failure.isPresent();
        return failure;
    }

    @Override
    public boolean wantsCommit() {
        return hasFailed;
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        Open ending = resumed();
        try {
            requireNonNull(row).storeIn(ending.connection(), checkpoint);
            open = null;
            manager.commit(ending.status());
        } catch (WakelineException fenced) {
            throw fenced;
        } catch (SQLException | RuntimeException failure) {
            JdbcCheckpoints.requireNotLost(failure);
            throw new BatchRefusedException(
                    failure instanceof SQLException refusal
                            ? new UncategorizedSQLException("storing the checkpoint", null, refusal)
                            : failure);
        }
        if (!requireNonNull(row).isCommitted()) {
            throw new BatchRefusedException(
                    new WakelineException(
                            "The database has rolled the listeners' transaction back at its commit. PostgreSQL does so "
                                    + "if a statement has failed unnoticed, as in a BEFORE_COMMIT listener that catches the exception"));
        }
        hasFailed = false;
        done.clear();
    }

    @Override
    public void close() {
        hasFailed = false;
        done.clear();
        rollBack();
    }

    @Override
    public List<String> check() {
        return checkpoints.check();
    }

    /** The transaction, with all calls that have succeeded since the last commit. */
    private Open resumed() {
        for (int attempt = 0; open == null; attempt++) {
            if (attempt == ATTEMPTS_TO_REDO) {
                throw new RetryableException(
                        "A listener keeps failing on changes that it had taken before a rollback.");
            }
            Open begun = begin();
            for (Work work : done) {
                if (call(work, begun).isPresent()) {
                    break;
                }
            }
        }
        return open;
    }

    /** Rolls back if it fails. */
    private Optional<Exception> call(Work work, Open in) {
        Work unmarked = () -> {
            work.run();
            requireNotMarked(in);
        };
        Optional<Exception> failure = unmarked.failure();
        if (failure.isPresent()) {
            rollBack();
            JdbcCheckpoints.requireNotLost(failure.get());
        }
        return failure;
    }

    /** It costs a flush and a round trip. */
    private void requireSucceeded() throws SQLException {
        Open in = requireNonNull(open);
        requireNotMarked(in);
        in.status().flush();
        // PostgreSQL refuses this if the listener has caught a statement's failure.
        try (Statement statement = in.connection().createStatement()) {
            statement.execute("select 1");
        }
    }

    private static void requireNotMarked(Open in) {
        if (in.status().isRollbackOnly()) {
            throw new WakelineException("It has marked the transaction for rollback");
        }
    }

    private Open begin() {
        try {
            TransactionStatus status = manager.getTransaction(TransactionDefinition.withDefaults());
            Connection connection;
            try {
                connection = enlisted();
            } catch (SQLException | RuntimeException failure) {
                manager.rollback(status);
                throw failure;
            }
            open = new Open(status, connection);
            return open;
        } catch (SQLException | TransactionException | DataAccessResourceFailureException failure) {
            throw new RetryableException("The listeners' transaction cannot begin: " + failure.getMessage(), failure);
        }
    }

    private Connection enlisted() throws SQLException {
        JdbcCheckpoints.Row own = requireNonNull(row);
        if (!TransactionSynchronizationManager.hasResource(dataSource)) {
            throw new ConfigurationException(
                    "A transactional listener needs a transaction manager that manages the application's DataSource");
        }
        Connection connection = DataSourceUtils.getConnection(dataSource);
        own.begin(connection);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int outcome) {
                try {
                    own.end(connection);
                } catch (SQLException lost) {
                    // The server has forgotten that connection, and its mark with it.
                }
            }
        });
        return connection;
    }

    private void rollBack() {
        Open ending = open;
        open = null;
        try {
            if (ending != null) {
                manager.rollback(ending.status());
            }
        } catch (RuntimeException lost) {
            LoggerFactory.getLogger(SpringTransaction.class)
                    .debug("The rollback has failed, so the server does it: {}", lost.toString());
        }
    }
}
