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
import io.wakeline.cdc.spi.SinkContext;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One opening of the sink: routes entries to their tables' writers, and commits them with the checkpoint. */
final class Applier implements AutoCloseable {
    private static final long MAX_PENDING = 6 << 20;

    private final Target target;
    private final Session session;
    private final Ledger ledger;
    private final TableKeeper keeper;
    private final Map<TableName, TableWriter> writers = new LinkedHashMap<>();
    /** The last source transaction that touched each table since the last commit. */
    private final Map<TableName, Long> touched = new HashMap<>();

    private @Nullable Session ddl;
    private @Nullable Position last;
    private @Nullable Position endOfPrevious;
    private long pending;

    Applier(Target target, SinkContext context) {
        this.target = target;
        this.session = target.connect();
        this.ledger = new Ledger(session, context.key());
        this.keeper = new TableKeeper(target, session, ledger);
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
            endOfPrevious = last;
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
            last = entry.position();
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
            session.connection.commit();
            touched.clear();
        } catch (SQLException failure) {
            throw session.translate(failure, "committing");
        } catch (DriftException drift) {
            throw explain(drift);
        }
    }

    void rollback() {
        try {
            writers.clear();
            session.connection.rollback();
        } catch (SQLException failure) {
            throw session.translate(failure, "rolling back");
        }
    }

    @Override
    public void close() {
        try (session) {
            if (ddl != null) {
                ddl.close();
            }
        }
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
                    ? new CommitFirst(requireNonNull(last), ChangeSink.CommitNeed.NOW)
                    : new CommitFirst(requireNonNull(endOfPrevious), ChangeSink.CommitNeed.AFTER_TRANSACTION);
        }
        if (ddl == null) {
            ddl = target.connect();
        }
        return ddl;
    }

    private WakelineException explain(DriftException drift) {
        try {
            session.connection.rollback();
            ledger.requireNotFenced();
        } catch (SQLException also) {
            drift.addSuppressed(also);
        }
        return drift;
    }
}
