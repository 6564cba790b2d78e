package io.wakeline.cdc.jdbc;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import java.sql.SQLException;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Where one source table's entries go: to its table in the target or, for the rows that a long load replaces, to its stage. */
final class Destination {
    /** One table of the target, and its writer once it has had an entry. */
    private final class Place {
        final TableName name;

        @Nullable
        TableWriter writer;

        Place(TableName name) {
            this.name = name;
        }

        /** A notice is also followed. */
        TableWriter writerFor(LogEntry entry) throws SQLException {
            if (keeper.wasDisplaced(source)
                    || writer == null
                    || (entry instanceof TableNotice notice && notice.kind() != TableNotice.Kind.CASCADE)
                    || !writer.schema().equals(entry.schema())) {
                close();
                writer = keeper.prepare(entry, name, () -> ddl.apply(entry));
            }
            return writer;
        }

        void flush() throws SQLException {
            if (writer != null) {
                writer.flush();
            }
        }

        void close() throws SQLException {
            flush();
            if (writer != null) {
                writer.close();
                writer = null;
            }
        }
    }

    private final TableName source;
    private final Session session;
    private final TableKeeper keeper;
    private final Stages stages;
    private final Function<LogEntry, Session> ddl;
    private final Place table;
    private final Place stage;

    /** The rows that go to the stage; null while there is none. */
    private @Nullable Bounds staged;

    /** The function gives the session for an entry's DDL. */
    Destination(
            TableName source,
            Target target,
            Session session,
            TableKeeper keeper,
            Stages stages,
            Function<LogEntry, Session> ddl) {
        this.source = source;
        this.session = session;
        this.keeper = keeper;
        this.stages = stages;
        this.ddl = ddl;
        this.table = new Place(target.nameOf(source));
        this.stage = new Place(stages.nameOf(source));
        this.staged = stages.boundsOf(source).orElse(null);
    }

    /** Returns about how much memory the change holds until the next flush. */
    int add(Change change) throws SQLException {
        if (staged == null) {
            return table.writerFor(change).add(change);
        } else if (change.operation() == Operation.TRUNCATE && !staged.isAll()) {
            return stage.writerFor(change).add(change) + table.writerFor(change).add(change);
        }
        return (staged.contains(change.row()) ? stage : table).writerFor(change).add(change);
    }

    void follow(TableNotice notice) throws SQLException {
        switch (notice.kind()) {
            case SCHEMA -> {
                if (staged != null) {
                    stage.writerFor(notice);
                }
                if ((staged == null || !staged.isAll()) && !keeper.awaitsFirstEvent(notice.schema())) {
                    table.writerFor(notice);
                }
            }
            case CASCADE -> (staged == null ? table : stage).writerFor(notice).cascade(notice);
            case LOADING -> beginLoad(notice);
            case LOADED -> {
                if (staged != null) {
                    close();
                    stages.finish(notice, () -> ddl.apply(notice));
                }
            }
            case STALE, CANCELLED -> {
                if (notice.bounds().isAll()) {
                    close();
                    stages.discard(source);
                    if (notice.kind() == TableNotice.Kind.STALE) {
                        keeper.release(source);
                    }
                }
            }
        }
        staged = stages.boundsOf(source).orElse(null);
    }

    void flush() throws SQLException {
        table.flush();
        stage.flush();
    }

    void close() throws SQLException {
        table.close();
        stage.close();
    }

    private void beginLoad(TableNotice notice) throws SQLException {
        close();
        stages.discard(source);
        if (!notice.bounds().isAll()) {
            table.writerFor(notice);
        }
        Optional<Ledger.Entry> inUse =
                notice.span() == TableNotice.Span.CHUNKS ? keeper.inUse(notice) : Optional.empty();
        if (inUse.isPresent()) {
            stages.create(notice, inUse.get(), () -> ddl.apply(notice));
            stage.writerFor(notice);
        } else if (notice.bounds().isAll()) {
            table.writerFor(notice);
        } else {
            keeper.rowsOf(notice).orElseThrow().delete(session);
        }
    }
}
