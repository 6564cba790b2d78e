package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.compare.Comparer;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.Checkpoint;
import io.wakeline.cdc.spi.CopyReader;
import io.wakeline.cdc.spi.TableRefusedException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Reads a replica's tables and Wakeline's bookkeeping tables there ({@link Ledger}), on a separate connection. */
final class ReplicaReader implements CopyReader {
    private final Target target;
    private final Session session;
    private final Ledger ledger;
    private boolean hasLedger;

    ReplicaReader(Target target, String consumer) {
        this.target = target;
        this.session = target.connect();
        this.ledger = new Ledger(session, consumer);
    }

    @Override
    public Checkpoint checkpoint() {
        return read(() -> hasLedger()
                ? ledger.checkpoints().stored(session.connection()).orElse(Checkpoint.START)
                : Checkpoint.START);
    }

    @Override
    public boolean has(TableName table) {
        return read(() -> describe(table)).isPresent();
    }

    /** Empty for a table that was filled by other means, and has had no change since. */
    @Override
    public Optional<TableSchema> recordedSchema(TableName table) {
        return read(() -> claimOn(table)).filter(claim -> isOurs(claim, table)).map(Ledger.Entry::schema);
    }

    @Override
    public Table open(TableName name, List<Column> columns) {
        return open(name, columns, Bounds.ALL);
    }

    @Override
    public Table open(TableName name, List<Column> columns, Bounds rows) {
        return read(() -> rowsOf(name, columns, rows));
    }

    private Table rowsOf(TableName name, List<Column> columns, Bounds rows) throws SQLException {
        if (hasLedger()
                && ledger.stages().stream()
                        .anyMatch(stage -> stage.schema().table().equals(name)
                                && !stage.stage().orElseThrow().discarded())) {
            throw new TableRefusedException("the instance lacks a load of it, or part of one");
        }
        TargetTable table = describe(name)
                .orElseThrow(() -> new TableRefusedException("the target has no table " + target.nameOf(name)));
        claimOn(name).filter(claim -> !isOurs(claim, name)).ifPresent(claim -> {
            throw new TableRefusedException(
                    "its table in the target holds " + claim.schema().table() + " of " + claim.consumer());
        });
        Comparer.requireNone(
                name,
                columns.stream()
                        .filter(column -> table.column(column.name()).isEmpty())
                        .toList());
        return new TargetRows(
                session,
                columns,
                PartitionRows.of(rows, table, session.dialect)
                        .orElseThrow(() -> new TableRefusedException("the target lacks a column that its map adds")));
    }

    @Override
    public void close() {
        session.close();
    }

    private boolean isOurs(Ledger.Entry claim, TableName table) {
        return claim.schema().placement().isTagged()
                || (ledger.isOurs(claim) && claim.schema().table().equals(table));
    }

    private boolean hasLedger() throws SQLException {
        hasLedger = hasLedger || ledger.exists();
        return hasLedger;
    }

    private Optional<Ledger.Entry> claimOn(TableName table) throws SQLException {
        return hasLedger() ? ledger.find(target.nameOf(table)) : Optional.empty();
    }

    private Optional<TargetTable> describe(TableName table) throws SQLException {
        return session.dialect.describe(session.connection(), target.nameOf(table));
    }

    private <T> T read(Applier.Call<T> query) {
        return read(session, query);
    }

    /** Runs a query in a transaction of its own. */
    static <T> T read(Session session, Applier.Call<T> query) {
        try {
            try {
                T result = query.call();
                session.rollback();
                return result;
            } catch (TableRefusedException refused) {
                session.rollback();
                throw refused;
            }
        } catch (SQLException failure) {
            throw session.translate(failure, "comparing");
        }
    }
}
