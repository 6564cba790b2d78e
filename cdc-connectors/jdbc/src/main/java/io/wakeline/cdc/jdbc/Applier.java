package io.wakeline.cdc.jdbc;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Position;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.spi.ChangeSink;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.Remedies;
import io.wakeline.cdc.spi.SinkContext;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** One opening of the sink: routes entries to their tables' writers, and commits them with the checkpoint. */
final class Applier implements AutoCloseable {
    private static final long MAX_PENDING = 6 << 20;

    private final Target target;
    private final String instance;
    private final Session session;
    private final Ledger ledger;
    private final TableKeeper keeper;
    private final Map<TableName, TableWriter> writers = new LinkedHashMap<>();
    /** The last source transaction that touched each table since the last commit. */
    private final Map<TableName, Long> touched = new HashMap<>();

    private volatile @Nullable Session ddl;
    private @Nullable LogEntry last;
    private @Nullable Position endOfPrevious;
    private long pending;

    /** A suspect transaction may have the change that the target refused before. */
    Applier(Target target, SinkContext context, LongPredicate suspect) {
        this.instance = context.instance();
        this.target = target;
        this.session = target.connect();
        this.ledger = new Ledger(session, context.key());
        this.keeper = new TableKeeper(target, session, ledger, context, suspect);
    }

    Checkpoint open() {
        try {
            return ledger.takeOver();
        } catch (SQLException failure) {
            throw session.translate(failure, "reading the checkpoint");
        }
    }

    void apply(LogEntry entry) {
        if (last != null && last.transaction() != entry.transaction()) {
            endOfPrevious = last.position();
        }
        try {
            TableWriter writer = writers.get(entry.table());
            if (entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.STALE) {
                return;
            }
            if (entry instanceof TableNotice
                    || writer == null
                    || !writer.schema().equals(entry.schema())) {
                if (writer != null) {
                    writer.flush();
                    writer.close();
                }
                writer = keeper.prepare(entry, () -> ddlSession(entry));
                writers.put(entry.table(), writer);
            }
            if (entry instanceof Change change) {
                pending += writer.add(change);
            }
            if (!session.dialect.hasTransactionalDdl()) {
                touched.put(entry.table(), entry.transaction());
            }
            last = entry;
            if (pending > MAX_PENDING) {
                flush();
            }
        } catch (SQLException failure) {
            throw session.translate(failure, "applying " + entry);
        } catch (DriftException drift) {
            throw explain(drift);
        }
    }

    void commit(Checkpoint checkpoint) {
        try {
            flush();
            ledger.store(checkpoint);
            session.commit();
            touched.clear();
        } catch (SQLException failure) {
            throw session.translate(
                    failure,
                    last == null ? "committing" : "committing the transaction that has the " + last,
                    List.of());
        } catch (DriftException drift) {
            throw explain(drift);
        }
    }

    void rollback() {
        try {
            writers.clear();
            session.rollback();
        } catch (SQLException failure) {
            throw session.translate(failure, "rolling back");
        }
    }

    @Override
    public void close() {
        try (session;
                Session second = ddl) {
            writers.clear();
        }
    }

    /** Any thread may call it. */
    void cancel() {
        session.cancel();
        Optional.ofNullable(ddl).ifPresent(Session::cancel);
    }

    private void flush() throws SQLException {
        for (TableWriter writer : writers.values()) {
            writer.flush();
        }
        pending = 0;
    }

    /** DDL that commits by itself would wait for good on a table that our own open transaction has touched. */
    private Session ddlSession(LogEntry entry) {
        if (session.dialect.hasTransactionalDdl()) {
            return session;
        }
        Long transaction = touched.get(entry.table());
        if (transaction != null) {
            throw transaction == entry.transaction()
                    ? new CommitFirst(requireNonNull(last).position(), ChangeSink.CommitNeed.NOW)
                    : new CommitFirst(requireNonNull(endOfPrevious), ChangeSink.CommitNeed.AFTER_TRANSACTION);
        }
        Session second = ddl;
        if (second == null) {
            second = target.connect();
            ddl = second;
        }
        return second;
    }

    private WakelineException explain(DriftException drift) {
        try {
            session.rollback();
            ledger.requireNotFenced();
        } catch (SQLException also) {
            return session.translate(also, "looking into drift");
        }
        return new WakelineException(drift.getMessage()
                + ", or have the table loaded again: "
                + Remedies.reloadFor(instance, List.of(drift.source())) + ". Then start the instance");
    }
}
