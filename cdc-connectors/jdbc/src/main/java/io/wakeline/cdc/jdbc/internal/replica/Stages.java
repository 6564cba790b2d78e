package io.wakeline.cdc.jdbc.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Staging;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Manages stages: the staging tables that hide long loads from readers. A stage copies its table's structure and has
 * its own ledger entry, so a load resumes in it after a crash. When the load ends, the stage replaces the table, or its
 * rows are copied into the table in one transaction.
 */
public final class Stages {
    public static final String PREFIX = "wakeline_load_";

    private static final Logger LOG = LoggerFactory.getLogger(Stages.class);

    private static final Duration READERS_TIMEOUT = Duration.ofMillis(1500);

    private final Target target;
    private final Session session;
    private final Dialect dialect;
    private final Ledger ledger;
    private final TableKeeper keeper;

    /** Keyed by source table. */
    private final Map<TableName, Ledger.Stage> stages = new HashMap<>();

    Stages(Target target, Session session, Ledger ledger, TableKeeper keeper) {
        this.target = target;
        this.session = session;
        this.dialect = session.dialect;
        this.ledger = ledger;
        this.keeper = keeper;
    }

    void open() throws SQLException {
        ledger.stages()
                .forEach(entry ->
                        stages.put(entry.schema().table(), entry.stage().orElseThrow()));
        session.rollback();
        tidy();
    }

    /** The rows that go to the table's stage, if it has one. */
    Optional<Bounds> boundsOf(TableName source) {
        return Optional.ofNullable(stages.get(source))
                .filter(stage -> !stage.discarded())
                .map(Ledger.Stage::bounds);
    }

    /** Returns the bounds of every stage in use, by source table. */
    Map<TableName, Bounds> inUse() {
        return Maps.transformValues(Maps.filterValues(stages, stage -> !stage.discarded()), Ledger.Stage::bounds);
    }

    TableName nameOf(TableName source) {
        TableName table = target.nameOf(source);
        return new TableName(table.schema(), PREFIX + digest(dialect.quote(table)));
    }

    /** Whether another pipeline is loading its own rows of the table. */
    boolean isTaken(TableName source) throws SQLException {
        return ledger.find(nameOf(source))
                .filter(stage -> !ledger.isOurs(stage))
                .isPresent();
    }

    /** Makes the stage for a load, with the columns that its table has now. */
    void create(TableName source, Bounds rows, Ledger.Entry table, Supplier<Session> ddl) throws SQLException {
        TableName name = target.nameOf(source);
        TableName stage = nameOf(source);
        drop(source, ddl.get());
        Ledger.Stage made = new Ledger.Stage(rows, definitionOf(name, ddl.get()), false);
        try {
            dialect.staging()
                    .createLike(
                            ddl.get().connection(), name, stage, table.schema().key());
        } catch (SQLException refused) {
            throw session.translate(
                    refused,
                    "creating " + stage + ", in which " + name
                            + " is loaded while hidden from readers. Its role needs the privilege CREATE there");
        }
        TableDdl statements = new TableDdl(dialect, stage, ddl);
        TargetTable original = keeper.describe(name).orElseThrow();
        TargetTable copy = keeper.describe(stage).orElseThrow();
        for (TargetColumn column : copy.columns()) {
            // Drop a required column that the source lacks. A trigger or sequence fills it when the rows are copied
            // over.
            if (column.required()
                    && table.schema().find(column.name()).isEmpty()
                    && !original.column(column.name()).orElseThrow().required()) {
                statements.drop(column.name());
            }
        }
        if (table.schema().keySchema().columns().stream()
                .allMatch(column -> copy.column(column.name()).isPresent())) {
            statements.index(table.schema());
        }
        ledger.save(
                stage, new Ledger.Entry(table.consumer(), table.schema(), true, table.created(), Optional.of(made)));
        stages.put(source, made);
    }

    /** Makes the stage's rows visible in the real table, whose lock is then held until the next commit. */
    void finish(LogEntry loaded, Bounds rows, Supplier<Session> ddl) throws SQLException {
        TableName source = loaded.table();
        TableName name = target.nameOf(source);
        Ledger.Entry stage = ledger.find(nameOf(source)).orElseThrow();
        Optional<Ledger.Entry> table = ledger.find(name);
        boolean swapped = keeper.describe(oldNameOf(source)).isPresent();
        if (!swapped && keeper.describe(nameOf(source)).isEmpty()) {
            throw DriftException.ofTable(
                    "the table that it was being loaded into, " + nameOf(source) + ", is gone",
                    loaded,
                    "Restore it with its data");
        }
        if (swapped || (rows.isAll() && swap(source, stage, table, ddl))) {
            ledger.save(
                    name, new Ledger.Entry(stage.consumer(), stage.schema(), true, stage.created(), Optional.empty()));
        } else {
            copyOver(loaded, rows, ddl);
        }
        discard(source);
    }

    /**
     * Discards a table's stage, if it has one. Without transactional DDL, the stage is dropped after the next commit.
     */
    void discard(TableName source) throws SQLException {
        if (boundsOf(source).isEmpty()) {
            return;
        } else if (dialect.hasTransactionalDdl()) {
            drop(source, session);
            return;
        }
        Ledger.Stage discarded = new Ledger.Stage(Bounds.ALL, "", true);
        Ledger.Entry entry = ledger.find(nameOf(source)).orElseThrow();
        ledger.save(
                nameOf(source), new Ledger.Entry(entry.consumer(), entry.schema(), true, true, Optional.of(discarded)));
        stages.put(source, discarded);
    }

    /** Drops the discarded stages. Call this between transactions. */
    void tidy() throws SQLException {
        for (TableName source :
                List.copyOf(Maps.filterValues(stages, Ledger.Stage::discarded).keySet())) {
            drop(source, session);
            session.commit();
        }
    }

    private boolean swap(TableName source, Ledger.Entry stage, Optional<Ledger.Entry> table, Supplier<Session> ddl)
            throws SQLException {
        TableName name = target.nameOf(source);
        // If the key has changed, the stage lacks the table's indexes or has an outdated index of the sink's, so it
        // cannot be swapped in.
        boolean sameKey = table.map(Ledger.Entry::schema).stream()
                .allMatch(before -> before.key().equals(stage.schema().key())
                        && before.deferrableKey() == stage.schema().deferrableKey()
                        && before.identity().equals(stage.schema().identity()));
        boolean sameTypes = table.stream()
                .flatMap(before -> before.schema().columns().stream())
                .allMatch(old -> stage.schema().find(old.name()).stream()
                        .allMatch(now -> now.type().equals(old.type())
                                && (old.declaration().equals(Declaration.NONE)
                                        || now.declaration().hasTypeOf(old.declaration()))));
        Staging staging = dialect.staging();
        Connection connection = ddl.get().connection();
        boolean readersEnded = staging.awaitOlderReaders(connection, READERS_TIMEOUT);
        if (!readersEnded && !(sameKey && sameTypes)) {
            // Copying would rewrite the table, which would then look empty to older readers. So wait for them.
            LOG.info(
                    "Table {} gets its loaded rows once the transactions that are reading the target have ended", name);
            readersEnded = staging.awaitOlderReaders(connection, ChronoUnit.FOREVER.getDuration());
        }
        if (!readersEnded || !sameKey || keeper.describe(name).isEmpty()) {
            return false;
        }
        new TableDdl(dialect, nameOf(source), ddl).dropIndex();
        String copied = stage.stage().orElseThrow().definition();
        return staging.swap(
                connection,
                name,
                nameOf(source),
                oldNameOf(source),
                definition -> digest(definition).equals(copied));
    }

    private void copyOver(LogEntry loaded, Bounds rows, Supplier<Session> ddl) throws SQLException {
        TableName name = target.nameOf(loaded.table());
        if (!dialect.hasTransactionalDdl()) {
            ddl.get().rollback();
        }
        if (rows.isAll()) {
            LOG.info("Copying the loaded rows into {}. The instance's other tables wait for that", name);
            keeper.prepare(loaded, TableKeeper.Purpose.LOAD, Row.empty(loaded.schema()), name, ddl)
                    .close();
        } else {
            keeper.claims()
                    .rowsOf(loaded.table(), rows)
                    .orElseThrow(() -> DriftException.ofTable(
                            "its partition can no longer be found in " + name, loaded, "Restore that table as it was"))
                    .delete(session);
        }
        TargetTable table = keeper.describe(name).orElseThrow();
        String columns = loaded.schema().columns().stream()
                .filter(Column::sent)
                .flatMap(column -> table.column(column.name()).stream())
                .filter(column -> !column.generated())
                .map(column -> dialect.quote(column.name()))
                .collect(Collectors.joining(", "));
        try {
            session.execute("insert into " + table.name() + " (" + columns + ") " + dialect.insertOptions() + " select "
                    + columns + " from " + dialect.quote(nameOf(loaded.table())));
        } catch (SQLException refused) {
            throw session.translate(
                    refused, "copying the loaded rows into " + name + ", at position " + loaded.position(), List.of());
        }
    }

    private void drop(TableName source, Session through) throws SQLException {
        through.execute("drop table if exists " + dialect.quote(nameOf(source)));
        through.execute("drop table if exists " + dialect.quote(oldNameOf(source)));
        ledger.delete(nameOf(source));
        stages.remove(source);
    }

    private String definitionOf(TableName table, Session through) throws SQLException {
        return digest(dialect.staging().definition(through.connection(), table));
    }

    private TableName oldNameOf(TableName source) {
        return new TableName(nameOf(source).schema(), nameOf(source).name() + "_old");
    }

    static String digest(String text) {
        return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 32);
    }
}
