package io.wakeline.cdc.jdbc;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.Declaration;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One opening of the sink: routes entries to their tables' writers, and commits them with the checkpoint. */
final class Applier implements AutoCloseable {
    private static final long MAX_PENDING = 6 << 20;

    /** A transaction keeps a lock on each table and index that it has touched, and a server has only so many. */
    private static final int TABLES_PER_COMMIT = 100;

    /** Each has prepared statements. */
    private static final int KEPT_DESTINATIONS = 2000;

    private final Target target;
    private final SinkContext context;
    private final Session session;
    private final Ledger ledger;
    private final TableKeeper keeper;
    private final Stages stages;
    private final Map<TableName, Destination> destinations = new HashMap<>();
    /** The last source transaction that touched each table since the last commit. */
    private final Map<TableName, Long> touched = new LinkedHashMap<>();

    private volatile @Nullable Session ddl;
    private @Nullable LogEntry last;
    private @Nullable Position endOfPrevious;
    private long pending;
    private boolean switched;

    /** A suspect transaction may have the change that the target refused before. */
    Applier(Target target, SinkContext context, LongPredicate suspect) {
        this.context = context;
        this.target = target;
        this.session = target.connect();
        this.ledger = new Ledger(session, context.key());
        this.keeper = new TableKeeper(target, session, ledger, context, suspect);
        this.stages = new Stages(target, session, ledger, keeper);
    }

    Checkpoint open() {
        try {
            Checkpoint checkpoint = ledger.takeOver(context);
            stages.open();
            return checkpoint;
        } catch (SQLException failure) {
            throw withGrants(session.translate(failure, "reading the checkpoint"), Stream.empty());
        } catch (ForbiddenException refusal) {
            throw withGrants(refusal, Stream.empty());
        }
    }

    void apply(LogEntry entry) {
        if (last != null && last.transaction() != entry.transaction()) {
            endOfPrevious = last.position();
        }
        try {
            Destination destination = destinations.get(entry.table());
            if (destination == null) {
                destination = new Destination(entry.table(), target, session, keeper, stages, this::ddlSession);
                destinations.put(entry.table(), destination);
            }
            if (entry instanceof Change change) {
                pending += destination.add(change);
            } else if (entry instanceof TableNotice notice) {
                destination.follow(notice);
                switched |= endsLongLoad(notice);
            }
            if (last == null
                    || touched.isEmpty()
                    || last.transaction() != entry.transaction()
                    || !last.table().equals(entry.table())) {
                touched.put(entry.table(), entry.transaction());
            }
            last = entry;
            if (pending > MAX_PENDING) {
                flush();
            }
        } catch (SQLException failure) {
            throw withGrants(session.translate(failure, "applying " + entry), Stream.of(entry.table()));
        } catch (ForbiddenException refusal) {
            throw withGrants(refusal, Stream.of(entry.table()));
        } catch (DriftException drift) {
            throw explain(drift);
        }
    }

    boolean replaces(TableNotice partition) {
        try {
            return keeper.rowsOf(partition).isPresent();
        } catch (SQLException failure) {
            throw session.translate(failure, "looking at " + partition);
        }
    }

    /** A stage's rows are committed before they are shown, and DDL that commits by itself comes after all that it touches. */
    boolean commitsBefore(TableNotice notice) {
        // A label that is renamed for a load is committed at once, and earlier changes may still have its old name.
        boolean mayRenameLabels = notice.kind() == TableNotice.Kind.LOADING
                && notice.schema().columns().stream()
                        .anyMatch(column -> !column.declaration()
                                .parts(Declaration.Part.Kind.ENUM)
                                .isEmpty());
        return endsLongLoad(notice)
                || mayRenameLabels
                || (!session.dialect.hasTransactionalDdl()
                        && notice.kind() != TableNotice.Kind.CASCADE
                        && lastTouch(notice.table()).isPresent());
    }

    boolean wantsCommit() {
        return switched || touched.size() >= TABLES_PER_COMMIT;
    }

    void commit(Checkpoint checkpoint) {
        try {
            flush();
            ledger.checkpoints().store(session.connection(), checkpoint);
            session.commit();
            Session second = ddl;
            if (second != null) {
                // It only has reads open, but would be watched for as long as they are.
                second.rollback();
            }
            touched.clear();
            switched = false;
            stages.tidy();
            if (destinations.size() > KEPT_DESTINATIONS) {
                for (Destination destination : destinations.values()) {
                    destination.close();
                }
                destinations.clear();
            }
        } catch (SQLException failure) {
            throw withGrants(
                    session.translate(
                            failure,
                            last == null ? "committing" : "committing the transaction that has the " + last,
                            List.of()),
                    Stream.empty());
        } catch (ForbiddenException refusal) {
            throw withGrants(refusal, Stream.empty());
        } catch (DriftException drift) {
            throw explain(drift);
        }
    }

    void giveUpLoads() {
        try {
            stages.discardAll();
        } catch (SQLException failure) {
            throw session.translate(failure, "giving up its loads");
        }
    }

    void rollback() {
        try {
            destinations.clear();
            touched.clear();
            session.rollback();
        } catch (SQLException failure) {
            throw session.translate(failure, "rolling back");
        }
    }

    @Override
    public void close() {
        try (session;
                Session second = ddl) {
            destinations.clear();
        }
    }

    /** Any thread may call it. */
    void cancel() {
        session.cancel();
        Optional.ofNullable(ddl).ifPresent(Session::cancel);
    }

    private void flush() throws SQLException {
        for (TableName table : touched.keySet()) {
            requireNonNull(destinations.get(table)).flush();
        }
        pending = 0;
    }

    private static boolean endsLongLoad(TableNotice notice) {
        return notice.kind() == TableNotice.Kind.LOADED && notice.span() == TableNotice.Span.CHUNKS;
    }

    /** DDL that commits by itself would wait for good on a table that our own open transaction has touched. */
    private Session ddlSession(LogEntry entry) {
        if (session.dialect.hasTransactionalDdl()) {
            return session;
        }
        Long transaction = lastTouch(entry.table()).orElse(null);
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

    /** The last uncommitted transaction that touched a table's place in the target, which another table may have had. */
    private Optional<Long> lastTouch(TableName source) {
        TableName name = target.nameOf(source);
        return touched.entrySet().stream()
                .filter(touch -> target.nameOf(touch.getKey()).equals(name))
                .map(Map.Entry::getValue)
                .max(Long::compare);
    }

    private WakelineException explain(DriftException drift) {
        try {
            session.rollback();
            ledger.checkpoints().requireNotFenced(session.connection());
        } catch (SQLException also) {
            return session.translate(also, "looking into drift");
        }
        return drift.advised(context.instance());
    }

    private WakelineException withGrants(WakelineException failure, Stream<TableName> more) {
        return failure instanceof ForbiddenException refusal
                ? session.withGrants(
                        refusal,
                        Stream.concat(touched.keySet().stream(), more)
                                .distinct()
                                .map(target::nameOf)
                                .toList())
                : failure;
    }
}
