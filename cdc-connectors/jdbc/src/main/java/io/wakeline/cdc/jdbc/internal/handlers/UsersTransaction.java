package io.wakeline.cdc.jdbc.internal.handlers;

import static java.util.Objects.requireNonNull;

import com.google.common.reflect.Reflection;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.HandlerTransaction;
import io.wakeline.cdc.jdbc.JdbcCheckpoints;
import io.wakeline.cdc.jdbc.JdbcHandlers;
import io.wakeline.cdc.jdbc.internal.session.Checkpoints;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.BatchRefusedException;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.SinkContext;
import java.lang.reflect.InvocationTargetException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The transaction of {@link JdbcHandlers}. */
public final class UsersTransaction implements HandlerTransaction {
    private record Open(Session session, Checkpoints checkpoints, Connection guarded) {}

    /** PostgreSQL's state for a transaction in which a statement has failed. */
    private static final String IN_FAILED_TRANSACTION = "25P02";

    private final Target target;
    private volatile @Nullable Open open;

    public UsersTransaction(Target target) {
        this.target = target;
    }

    /** Begins a transaction, if none is open. */
    public Connection connection() throws SQLException {
        opened().session().connection();
        return opened().guarded();
    }

    @Override
    public Checkpoint open(SinkContext context) {
        Session session = target.connect(Session.Settings.THE_USERS);
        try {
            open = new Open(session, new Checkpoints(context.key()), guarded(session.connection()));
            return opened().checkpoints().takeOver(session, context);
        } catch (SQLException failure) {
            if (open == null) {
                session.close();
            }
            throw session.translate(failure, "reading the checkpoint");
        }
    }

    @Override
    public Optional<Exception> run(Work work) {
        Optional<Exception> failure = work.failure();
        failure.ifPresent(JdbcCheckpoints::requireNotLost);
        return failure;
    }

    @Override
    public Optional<Exception> runAlone(Work work) {
        Session session = opened().session();
        try {
            Savepoint before = session.connection().setSavepoint();
            return release(before, run(work));
        } catch (SQLException failure) {
            throw session.translate(failure, "keeping a savepoint for a handler");
        }
    }

    @Override
    public void commit(Checkpoint checkpoint) {
        try {
            opened().checkpoints().store(opened().session().connection(), checkpoint);
            opened().session().commit();
        } catch (SQLException failure) {
            WakelineException translated =
                    opened().session().translate(failure, "committing the handlers' work", List.of());
            throw IN_FAILED_TRANSACTION.equals(failure.getSQLState())
                    ? new BatchRefusedException(translated)
                    : translated;
        }
    }

    @Override
    public void close() {
        Optional.ofNullable(open).ifPresent(ending -> ending.session().close());
        open = null;
    }

    @Override
    public List<String> check() {
        return Checkpoints.check(target);
    }

    @Override
    public void cancel() {
        Optional.ofNullable(open).ifPresent(running -> running.session().cancel());
    }

    /** Releases the savepoint. Rolls back to it first if the handler failed, or caught the failure of a statement. */
    private Optional<Exception> release(Savepoint before, Optional<Exception> failure) throws SQLException {
        Connection connection = opened().session().connection();
        try {
            if (failure.isPresent()) {
                connection.rollback(before);
            }
            connection.releaseSavepoint(before);
            return failure;
        } catch (SQLException refused) {
            if (failure.isPresent() || !IN_FAILED_TRANSACTION.equals(refused.getSQLState())) {
                throw refused;
            }
            return release(
                    before,
                    Optional.of(
                            new WakelineException(
                                    "The handler caught the failure of a statement, which aborts PostgreSQL's transaction. Use ON CONFLICT, or a savepoint")));
        }
    }

    /** Forbids ending the transaction, which would separate a handler's work from the checkpoint. */
    private static Connection guarded(Connection connection) {
        return Reflection.newProxy(Connection.class, (self, method, arguments) -> {
            String name = method.getName();
            if (name.equals("close")) {
                return null;
            } else if (name.equals("commit")
                    || (name.equals("rollback") && arguments == null)
                    || (name.equals("setAutoCommit") && Boolean.TRUE.equals(arguments[0]))) {
                throw new WakelineException(
                        "A handler must not call " + name + ". The sink commits its work with the checkpoint");
            }
            try {
                return method.invoke(connection, arguments);
            } catch (InvocationTargetException thrown) {
                throw requireNonNull(thrown.getCause());
            }
        });
    }

    private Open opened() {
        return requireNonNull(open, "The sink is not open");
    }
}
