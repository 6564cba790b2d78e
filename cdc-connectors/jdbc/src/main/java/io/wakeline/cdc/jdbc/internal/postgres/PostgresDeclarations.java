package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.replica.Stages;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.spi.Declarations;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies a source's declarations to PostgreSQL. For an existing column it applies only what has changed at the source,
 * so differences made by the user or by an earlier release are kept.
 */
record PostgresDeclarations(Dialect dialect) implements Declarations {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresDeclarations.class);

    private static final String HAS_OWN_TYPE =
            "select 1 from pg_attribute where attrelid = ?::regclass and attname = ? and atttypid >= 16384";

    /** The sequences that a table's columns own, and that another table uses. */
    private static final String SHARED = """
            select distinct attname, o.objid::regclass from pg_depend o join pg_attribute on attrelid = o.refobjid and attnum = o.refobjsubid
            join pg_depend u on u.refclassid = o.classid and u.refobjid = o.objid and u.classid = 'pg_attrdef'::regclass join pg_attrdef d on d.oid = u.objid
            where o.refclassid = 'pg_class'::regclass and o.refobjid = ?::regclass and o.classid = 'pg_class'::regclass and o.deptype = 'a' and adrelid <> attrelid""";

    /** Whether a sequence has an owner other than a stage. A sequence owned by a stage would be dropped with it. */
    private static final String HAS_OWNER = """
            select 1 from pg_depend join pg_class c on refclassid = 'pg_class'::regclass and c.oid = refobjid
            where classid = 'pg_class'::regclass and objid = ?::regclass and not starts_with(relname, ?)""";

    @Override
    public Column translate(Column column, TableName table) {
        return column.declaration().database().equals(Declaration.MYSQL)
                ? column.with(new MySqlToPostgres(dialect, table, column).declaration())
                : column;
    }

    @Override
    public void makeWayFor(Connection connection, TableName table) throws SQLException {
        new PostgresTypes(connection, dialect).makeWayFor(table);
    }

    @Override
    public void spare(Connection connection, TableName table, Predicate<String> columns) throws SQLException {
        for (List<String> shared : Sql.rows(connection, SHARED, dialect.quote(table))) {
            if (columns.test(shared.get(0))) {
                Sql.execute(connection, "alter sequence " + shared.get(1) + " owned by none");
            }
        }
    }

    @Override
    public void release(Connection connection, TableName table, Column before, Column after) throws SQLException {
        if (!isFollowed(before, after)) {
            return;
        } else if (isIdentity(before) && !isIdentity(after)) {
            alter(connection, table, before, "drop identity if exists");
        }
        if (!before.declaration().defaultValue().isEmpty() && hasOtherDefault(before, after)) {
            alter(connection, table, before, "drop default");
        }
        if (before.declaration().notNull() && !after.declaration().notNull()) {
            alter(connection, table, before, "drop not null");
        }
    }

    /** A column that the target stores as text, instead of the source's custom type, stays text. */
    @Override
    public void convert(Connection connection, TableName table, Column before, Column after, PlannedTable planned)
            throws SQLException {
        if (isFollowed(before, after)
                && !before.declaration().hasTypeOf(after.declaration())
                && (before.declaration().type().isEmpty()
                        || !Sql.texts(connection, HAS_OWN_TYPE, dialect.quote(table), after.name())
                                .isEmpty())) {
            alter(
                    connection,
                    table,
                    after,
                    "type " + dialect.typeOf(connection, after, planned.schema())
                            + (planned.withLoad() ? " using null" : ""));
            new PostgresTypes(connection, dialect).dropUnused();
        }
    }

    @Override
    public void admit(Connection connection, TableName table, @Nullable Column before, Column after)
            throws SQLException {

        new PostgresMembers(connection, dialect).admit(table, before, after);
    }

    @Override
    public void apply(Connection connection, TableName table, @Nullable Column before, Column after)
            throws SQLException {
        if (!isFollowed(before == null ? after : before, after)) {
            return;
        }
        Declaration declared = after.declaration();
        if (declared.notNull() && (before == null || !before.declaration().notNull())) {
            alter(connection, table, after, "set not null");
        }
        Declaration.Counter counter = declared.counter().orElse(null);
        if (counter != null && isIdentity(after)) {
            if (before == null || !isIdentity(before)) {
                // With ALWAYS, the sink could not replicate an update of the column.
                alter(connection, table, after, "add generated by default as identity (" + counter.options() + ")");
            }
        } else if (!declared.defaultValue().isEmpty() && (before == null || hasOtherDefault(before, after))) {
            if (counter == null) {
                alter(connection, table, after, "set default " + declared.defaultValue());
            } else {
                attempt(connection, table, after, () -> number(connection, table, after, counter));
            }
        }
        if (counter != null
                && before != null
                && before.declaration()
                        .counter()
                        .filter(old -> !old.options().equals(counter.options()))
                        .isPresent()) {
            attempt(
                    connection,
                    table,
                    after,
                    () -> Sql.execute(
                            connection,
                            "alter sequence "
                                    + Sql.text(
                                            connection,
                                            "select coalesce(pg_get_serial_sequence(?, ?), ?)",
                                            dialect.quote(table),
                                            after.name(),
                                            dialect.quote(new TableName(table.schema(), counter.name())))
                                    + (isIdentity(after) ? " " : " as bigint ") + counter.options()));
        }
        new PostgresMembers(connection, dialect).constrain(table, before, after);
    }

    @Override
    public void identify(Connection connection, TableName table, @Nullable TableSchema before, TableSchema after)
            throws SQLException {
        boolean known = Stream.of(before == null ? after : before, after)
                .allMatch(schema -> schema.columns().stream().anyMatch(PostgresDeclarations::isDeclared));
        if (known && isIdentifiedByKey(after) != (before == null || isIdentifiedByKey(before))) {
            Attempt.of(
                            connection,
                            dialect,
                            () -> Sql.execute(
                                    connection,
                                    "alter table " + dialect.quote(table) + " replica identity "
                                            + (isIdentifiedByKey(after) ? "default" : "full")))
                    .ifPresent(refused -> LOG.warn(
                            "Table {} does not get the source's replica identity: {}",
                            table,
                            Refusals.firstLine(refused)));
        }
    }

    @Override
    public void allowNull(Connection connection, TargetTable table, String column) throws SQLException {
        Attempt.of(
                connection,
                dialect,
                () -> Sql.execute(
                        connection,
                        "alter table " + table.name() + " alter " + dialect.quote(column) + " drop not null"));
    }

    private void number(Connection connection, TableName table, Column column, Declaration.Counter counter)
            throws SQLException {
        String sequence = dialect.quote(new TableName(table.schema(), counter.name()));
        Sql.execute(connection, "create sequence if not exists " + sequence + " " + counter.options());
        if (counter.bond() == Declaration.Counter.Bond.OWNED
                && Sql.texts(connection, HAS_OWNER, sequence, Stages.PREFIX).isEmpty()) {
            Sql.execute(
                    connection,
                    "alter sequence " + sequence + " owner to "
                            + Sql.text(
                                    connection,
                                    "select relowner::regrole from pg_class where oid = ?::regclass",
                                    dialect.quote(table)));
            Sql.execute(
                    connection,
                    "alter sequence " + sequence + " owned by " + dialect.quote(table) + "."
                            + dialect.quote(column.name()));
        }
        Sql.execute(
                connection,
                "alter table " + dialect.quote(table) + " alter " + dialect.quote(column.name())
                        + " set default nextval(" + PostgresTypes.literal(sequence) + ")");
    }

    private void alter(Connection connection, TableName table, Column column, String clause) throws SQLException {
        attempt(
                connection,
                table,
                column,
                () -> Sql.execute(
                        connection,
                        "alter table " + dialect.quote(table) + " alter " + dialect.quote(column.name()) + " "
                                + clause));
    }

    private void attempt(Connection connection, TableName table, Column column, Attempt.Work work) throws SQLException {
        Attempt.of(connection, dialect, work)
                .ifPresent(refused -> LOG.warn(
                        "Column {} of {} is not declared as at the source: {}",
                        column.name(),
                        table,
                        Refusals.ofStatement(refused, dialect)));
    }

    private static boolean hasOtherDefault(Column before, Column after) {
        return !before.declaration().defaultValue().equals(after.declaration().defaultValue())
                || !before.type().widensTo(after.type())
                || !before.declaration().hasTypeOf(after.declaration());
    }

    private static boolean isIdentifiedByKey(TableSchema schema) {
        return !schema.key().isEmpty()
                && !schema.deferrableKey()
                && (schema.wholeRows() || Set.copyOf(schema.identity()).equals(Set.copyOf(schema.key())));
    }

    private static boolean isIdentity(Column column) {
        return column.declaration()
                .counter()
                .filter(counter -> counter.bond() == Declaration.Counter.Bond.IDENTITY)
                .isPresent();
    }

    private static boolean isFollowed(Column before, Column after) {
        return isDeclared(before) && isDeclared(after) && after.sent();
    }

    private static boolean isDeclared(Column column) {
        return column.declaration().database().equals(Declaration.POSTGRESQL);
    }
}
