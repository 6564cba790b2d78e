package io.wakeline.cdc.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates a target table and follows its source's changes. Each step looks at the table as it is, so that a run that was
 * cut short can be repeated where DDL cannot be rolled back. Only keys are NOT NULL: the source has checked the rest.
 */
final class TableDdl {
    private static final Logger LOG = LoggerFactory.getLogger(TableDdl.class);

    private final Dialect dialect;
    private final TableName name;
    private final String table;
    private final Supplier<Session> session;

    TableDdl(Dialect dialect, TableName name, Supplier<Session> session) {
        this.dialect = dialect;
        this.name = name;
        this.table = dialect.quote(name);
        this.session = session;
    }

    void create(TableSchema schema) throws SQLException {
        dialect.createSchema(session.get().connection, name.schema());
        StringJoiner parts = new StringJoiner(", ", "create table " + table + " (", ")");
        for (Column column : schema.columns()) {
            if (column.sent()) {
                parts.add(definition(column, schema));
            }
        }
        // A deferrable key can be on two rows inside a transaction, so it gets only an index.
        if (!schema.key().isEmpty() && !schema.deferrableKey()) {
            parts.add("primary key " + list(schema.key()));
        }
        run(parts.toString());
        for (Column column : schema.columns()) {
            if (!column.sent()) {
                addGenerated(column, schema);
            }
        }
        index(schema);
    }

    void recreate(TableSchema schema) throws SQLException {
        run("drop table " + table);
        create(schema);
    }

    /** Before a load, any change can be followed, since every row is about to be replaced. Returns false if that takes a new table. */
    boolean alter(TableSchema before, TableSchema after, TargetTable actual, boolean loading, boolean created)
            throws SQLException {
        Map<Column, Column> predecessors = new HashMap<>();
        for (Column column : after.columns()) {
            before.columns().stream()
                    .filter(old -> loading ? old.name().equals(column.name()) : old.id() == column.id())
                    .filter(old ->
                            !loading || !old.sent() || actual.column(old.name()).isPresent())
                    .filter(old -> old.type().widensTo(column.type()) && old.sent() == column.sent())
                    .filter(old -> column.sent() || !loading || Objects.equals(old.expression(), column.expression()))
                    .forEach(old -> predecessors.put(column, old));
        }
        Predicate<Column> isKept = predecessors::containsKey;
        if (!loading
                && after.columns().stream()
                        .anyMatch(isKept.negate()
                                .and(column -> before.columns().stream().anyMatch(old -> old.id() == column.id())))) {
            throw new WakelineException("A column of " + after.table()
                    + " has a new type that is not just wider, and no load came with it. Reload the table");
        }
        boolean keyStays = before.deferrableKey() == after.deferrableKey()
                && before.key()
                        .equals(after.key().stream()
                                .map(key -> Optional.ofNullable(
                                                predecessors.get(after.find(key).orElseThrow()))
                                        .map(Column::name)
                                        .orElse(""))
                                .toList());
        // A generated column pins the columns that it is made of, and a table cannot do without any.
        boolean inPlace = !predecessors.isEmpty()
                && (!created
                        || before.columns().equals(after.columns())
                        || before.columns().stream().allMatch(Column::sent));
        if (loading && !(keyStays && inPlace)) {
            return false;
        }
        boolean foundOtherwise = !before.identity().equals(after.identity());
        if (foundOtherwise) {
            dialect.dropIndex(session.get().connection, name, indexName());
        }
        Set<String> present =
                actual.columns().stream().map(TargetColumn::name).collect(Collectors.toCollection(HashSet::new));
        for (int index = before.columns().size() - 1; index >= 0; index--) {
            Column old = before.columns().get(index);
            if (!predecessors.containsValue(old) && present.remove(old.name())) {
                run("alter table " + table + " drop column " + dialect.quote(old.name()));
            }
        }
        for (Column column : after.columns()) {
            follow(predecessors.get(column), column, after, present);
        }
        if (foundOtherwise) {
            index(after);
        }
        return true;
    }

    private void follow(@Nullable Column old, Column column, TableSchema schema, Set<String> present)
            throws SQLException {
        if (old != null && !present.contains(column.name()) && present.remove(old.name())) {
            run("alter table " + table + " rename column " + dialect.quote(old.name()) + " to "
                    + dialect.quote(column.name()));
        } else if (old == null && !present.contains(column.name())) {
            if (column.sent()) {
                run("alter table " + table + " add column " + definition(column, schema));
            } else {
                addGenerated(column, schema);
            }
        }
        if (old != null && column.sent() && !old.type().equals(column.type())) {
            Optional<String> widening = dialect.widen(dialect.quote(column.name()), typeOf(column, schema));
            if (widening.isPresent()) {
                run("alter table " + table + " " + widening.get());
            }
        }
    }

    private void addGenerated(Column column, TableSchema schema) throws SQLException {
        Optional<String> clause = dialect.generated(requireNonNull(column.expression()));
        if (clause.isPresent()) {
            Connection connection = session.get().connection;
            Savepoint attempt = connection.setSavepoint();
            try {
                run("alter table " + table + " add column " + definition(column, schema) + " " + clause.get());
                return;
            } catch (SQLException notUnderstood) {
                connection.rollback(attempt);
            }
        }
        LOG.warn(
                "Column {} of {} is generated at the source, which does not send it, and the target cannot compute it. It is left out",
                column.name(),
                name);
    }

    /** For the columns by which rows are found, if they are not a primary key. */
    private void index(TableSchema schema) throws SQLException {
        List<String> columns =
                schema.keySchema().columns().stream().map(Column::name).toList();
        boolean isPrimary = columns.equals(schema.key()) && !schema.deferrableKey();
        if (!isPrimary && !schema.keyless()) {
            // A table that the user has renamed away may still have the name.
            dialect.dropIndex(session.get().connection, name, indexName());
            run("create index " + indexName() + " on " + table + " " + list(columns));
        }
    }

    private String indexName() {
        return "wakeline_"
                + UUID.nameUUIDFromBytes(table.getBytes(UTF_8)).toString().replace("-", "");
    }

    private String definition(Column column, TableSchema schema) throws SQLException {
        return dialect.quote(column.name()) + " " + typeOf(column, schema);
    }

    private String typeOf(Column column, TableSchema schema) throws SQLException {
        return dialect.typeOf(
                session.get().connection,
                column.type(),
                schema.key().contains(column.name()) || schema.identity().contains(column.name()));
    }

    private String list(List<String> columns) {
        return columns.stream().map(dialect::quote).collect(Collectors.joining(", ", "(", ")"));
    }

    private void run(String sql) throws SQLException {
        session.get().execute(sql);
    }
}
