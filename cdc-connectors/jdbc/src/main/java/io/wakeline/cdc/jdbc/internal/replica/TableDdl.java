package io.wakeline.cdc.jdbc.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The statements that create and change one target table. Defaults and NOT NULL come afterwards, in its {@link #declarations}. */
final class TableDdl {
    private static final Logger LOG = LoggerFactory.getLogger(TableDdl.class);

    private final Dialect dialect;
    private final TableName name;
    private final String table;
    private final Supplier<Session> session;
    private final DeclarationSteps declarations;

    TableDdl(Dialect dialect, TableName name, Supplier<Session> session) {
        this.dialect = dialect;
        this.name = name;
        this.table = dialect.quote(name);
        this.session = session;
        this.declarations = new DeclarationSteps(dialect, name, session);
    }

    DeclarationSteps declarations() {
        return declarations;
    }

    TableName name() {
        return name;
    }

    Session session() {
        return session.get();
    }

    void create(TableSchema schema) throws SQLException {
        dialect.createSchema(connection(), name.schema());
        dialect.declarations().makeWayFor(connection(), name);
        run(creation(schema));
        declarations.created(schema);
        for (Column column : schema.columns()) {
            if (!column.sent()) {
                add(column, schema);
            }
        }
        index(schema);
    }

    /** Checks that the table could be created. The caller rolls back. */
    void tryToCreate(TableSchema schema) throws SQLException {
        if (dialect.hasTransactionalDdl()) {
            create(schema);
        } else {
            dialect.tryOut(connection(), creation(schema));
        }
    }

    void recreate(TableSchema schema) throws SQLException {
        dialect.declarations().spare(connection(), name, column -> true);
        run("drop table " + table);
        create(schema);
    }

    /** Like {@link #recreate}, but restores the indexes and triggers that the user has added. */
    void rebuild(TableSchema schema) throws SQLException {
        dropIndex();
        List<String> dependents = dialect.dependents(connection(), name);
        recreate(schema);
        for (String statement : dependents) {
            run(statement);
        }
    }

    /** A generated column that the source does not send is added only if the target will compute the same. */
    void add(Column column, TableSchema schema) throws SQLException {
        String add = "alter table " + table + " add column ";
        if (column.sent()) {
            run(add
                    + definition(column, schema)
                    + counterIndex(column, schema)
                            .map(index -> ", add " + index)
                            .orElse(""));
            declarations.added(column);
            return;
        }
        Optional<String> clause = Optional.ofNullable(column.expression())
                .filter(expression -> !expression.isEmpty())
                .flatMap(dialect::generated);
        if (clause.isPresent()) {
            Savepoint attempt = connection().setSavepoint();
            try {
                run(add + definition(column, schema) + " " + clause.get());
                if (dialect.computesExactly(connection(), name, column, schema)) {
                    connection().releaseSavepoint(attempt);
                    return;
                }
            } catch (SQLException notUnderstood) {
                if (session().isTransient(notUnderstood)) {
                    throw notUnderstood;
                }
            }
            connection().rollback(attempt);
        }
        LOG.warn(
                "Column {} of {} is generated at the source, which does not send it, and {} cannot compute the same. It is left out there",
                column.name(),
                name,
                session());
    }

    /** Whether a column's declaration is part of its SQL definition, so that any change needs {@link #redefine}. */
    boolean isDefinedWhole(Column column, TableSchema schema) {
        return clauses(column, "", schema).isPresent();
    }

    void redefine(Column before, Column column, TableSchema schema) throws SQLException {
        run("alter table " + table + " modify " + definition(column, schema)
                + counterIndex(column, schema)
                        .filter(index -> before.declaration().counter().isEmpty())
                        .map(index -> ", add " + index)
                        .orElse(""));
    }

    void drop(String column) throws SQLException {
        dialect.declarations().spare(connection(), name, column::equals);
        run("alter table " + table + " drop column " + dialect.quote(column));
    }

    void rename(String from, String to) throws SQLException {
        run("alter table " + table + " rename column " + dialect.quote(from) + " to " + dialect.quote(to));
    }

    /**
     * Indexes the columns by which rows are found, unless they are the primary key. In a merged table with no key,
     * those are its tags.
     */
    void index(TableSchema schema) throws SQLException {
        List<String> columns =
                schema.keySchema().columns().stream().map(Column::name).toList();
        boolean isPrimary = columns.equals(schema.key()) && !schema.deferrableKey();
        if (!isPrimary && !schema.keyless()) {
            // The index's name may still be in use, by a table that the user has renamed.
            dropIndex();
            run("create index " + indexName() + " on " + table + " " + list(columns));
        } else if (schema.keyless() && schema.placement().isTagged()) {
            dropIndex();
            TargetTable actual = dialect.describe(connection(), name).orElseThrow();
            run(schema.placement().tags().keySet().stream()
                    .map(tag -> dialect.indexed(actual.column(tag).orElseThrow(), dialect.quote(tag)))
                    .collect(Collectors.joining(", ", "create index " + indexName() + " on " + table + " (", ")")));
        }
    }

    /** Indexes the columns of each new cascade, unless the key starts with them. */
    void indexCascades(@Nullable TableSchema before, TableSchema schema) throws SQLException {
        for (Cascade cascade : Maps.filterKeys(
                        searched(schema),
                        index -> before == null
                                || !searched(before).containsKey(index)
                                || gainsDeclarations(before, schema))
                .values()) {
            dialect.dropIndex(connection(), name, indexName(cascade));
            TargetTable actual = dialect.describe(connection(), name).orElseThrow();
            run(Streams.zip(
                            cascade.columnsIn(schema).orElseThrow().stream(),
                            cascade.matches().stream(),
                            (column, match) -> CascadeMatches.indexed(dialect, column, actual, match))
                    .collect(Collectors.joining(
                            ", ", "create index " + indexName(cascade) + " on " + table + " (", ")")));
        }
    }

    void dropCascadeIndexes(TableSchema before, TableSchema schema) throws SQLException {
        for (String index :
                Sets.difference(searched(before).keySet(), searched(schema).keySet())) {
            dialect.dropIndex(connection(), name, index);
        }
    }

    void dropIndex() throws SQLException {
        dialect.dropIndex(connection(), name, indexName());
    }

    /**
     * Returns a column's type. If a generated column depends on it, prefers a type that compares as the source's does.
     */
    String typeOf(Column column, TableSchema schema) throws SQLException {
        Optional<String> ordered = column.ordering().equals(Column.Ordering.NONE)
                ? Optional.empty()
                : dialect.orderedTypeOf(connection(), column);
        return ordered.isPresent()
                ? ordered.get()
                : dialect.typeOf(connection(), declarations.translated(column, schema), schema);
    }

    private String creation(TableSchema schema) throws SQLException {
        StringJoiner parts = new StringJoiner(", ", "create table " + table + " (", ")");
        for (Column column : schema.columns()) {
            if (column.sent()) {
                parts.add(definition(column, schema));
                counterIndex(column, schema).ifPresent(parts::add);
            }
        }
        // A deferrable key can be on two rows inside a transaction, so it gets only an index.
        if (!schema.key().isEmpty() && !schema.deferrableKey()) {
            parts.add("primary key " + list(schema.key()));
        }
        return parts.toString();
    }

    /** Detects the upgrade from 0.2.0, whose cascade indexes are on expressions that depend on the target's locale. */
    private boolean gainsDeclarations(TableSchema before, TableSchema schema) {
        Predicate<Column> declared = column -> !column.declaration().database().isEmpty();
        return dialect.hasTransactionalDdl()
                && before.columns().stream().noneMatch(declared)
                && schema.columns().stream().anyMatch(declared);
    }

    private Map<String, Cascade> searched(TableSchema schema) {
        return schema.cascades().stream()
                .filter(cascade -> !schema.wholeRows()
                        && cascade.columnsIn(schema)
                                .filter(columns -> !cascade.matches().stream().allMatch(Cascade.Match.EXACT::equals)
                                        || Collections.indexOfSubList(
                                                        schema.key(),
                                                        columns.stream()
                                                                .map(Column::name)
                                                                .toList())
                                                != 0)
                                .isPresent())
                .collect(Collectors.toMap(this::indexName, cascade -> cascade, (one, same) -> one));
    }

    private String indexName() {
        return indexName("");
    }

    private String indexName(Cascade cascade) {
        return indexName(cascade.columns().toString());
    }

    private String indexName(String purpose) {
        return "wakeline_"
                + UUID.nameUUIDFromBytes((table + purpose).getBytes(UTF_8))
                        .toString()
                        .replace("-", "");
    }

    private String definition(Column column, TableSchema schema) throws SQLException {
        String type = typeOf(column, schema);
        return dialect.quote(column.name()) + " " + type
                + clauses(column, type, schema).map(clauses -> " " + clauses).orElse("");
    }

    /** A table of events gets no clauses. It keeps columns that the source drops, so they must accept NULL. */
    private Optional<String> clauses(Column column, String type, TableSchema schema) {
        return schema.eventsOnly() ? Optional.empty() : dialect.declarations().clauses(column, type);
    }

    /** An {@code AUTO_INCREMENT} column has to come first in some index. */
    private Optional<String> counterIndex(Column column, TableSchema schema) {
        return isDefinedWhole(column, schema)
                        && column.declaration().counter().isPresent()
                        && schema.key().indexOf(column.name()) != 0
                ? Optional.of("key " + list(List.of(column.name())))
                : Optional.empty();
    }

    private String list(List<String> columns) {
        return columns.stream().map(dialect::quote).collect(Collectors.joining(", ", "(", ")"));
    }

    private Connection connection() throws SQLException {
        return session().connection();
    }

    private void run(String sql) throws SQLException {
        session().execute(sql);
    }
}
