package io.wakeline.cdc.jdbc.internal.replica;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.jdbc.internal.dialect.Expressions;
import io.wakeline.cdc.jdbc.internal.dialect.ValueRange;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.jdbc.spi.Fit;
import io.wakeline.cdc.jdbc.spi.TargetColumn;
import io.wakeline.cdc.jdbc.spi.TargetTable;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Alters a target table from one source schema to the next. A surviving column keeps its position, constraints and
 * indexes. Each step checks the table's actual state, because a user may have made the change already, and because an
 * interrupted run is repeated if DDL cannot be rolled back.
 */
final class TableAlteration {
    private final Session session;
    private final Dialect dialect;
    private final TableDdl ddl;
    private final TableSchema before;
    private final TableSchema after;
    private final TargetTable actual;
    private final boolean created;
    private final ColumnLineage lineage;

    TableAlteration(Session session, TableDdl ddl, Ledger.Entry known, TableSchema after, TargetTable actual) {
        this.session = session;
        this.dialect = session.dialect;
        this.ddl = ddl;
        this.before = known.schema();
        this.after = after;
        this.actual = actual;
        this.created = known.created();
        this.lineage = new ColumnLineage(before, after, actual);
    }

    /** Whether the rows can stay as they are. */
    boolean keepsValues() {
        return after.columns().stream()
                .allMatch(column -> before.columns().stream()
                        .filter(old -> old.id() == column.id())
                        .allMatch(old -> (old.type().widensTo(column.type()) || isRenamed(old.type(), column.type()))
                                && old.sent() == column.sent()));
    }

    /** Applies a schema change that {@linkplain #keepsValues keeps the values}. */
    void withValues() throws SQLException {
        lineage.matchByIds();
        release();
        dropAndRename();
        for (Column column : after.columns()) {
            if (mustRedefine(column)) {
                redefine(column);
            } else if (lineage.isKept(column) && column.sent() && mustWiden(column)) {
                retype(column, type -> dialect.retype(ddl.session().connection(), ddl.name(), column.name(), type));
            }
        }
        addAndIndex();
    }

    /**
     * Applies a change of declarations that comes with no notice, as when a map starts to replace zero dates with NULL.
     */
    void redeclare() throws SQLException {
        if (created) {
            lineage.matchByIds();
            release();
            for (Column column : after.columns()) {
                if (mustRedefine(column)) {
                    redefine(column);
                }
            }
        }
    }

    /**
     * Whether column ids can be trusted to match columns. They cannot if any is {@code IN_DOUBT}, or the source table
     * was replaced.
     */
    boolean knowsColumns() {
        Set<Integer> ids = before.columns().stream().map(Column::id).collect(Collectors.toSet());
        return !ids.contains(Column.IN_DOUBT)
                && after.columns().stream().noneMatch(column -> column.id() == Column.IN_DOUBT)
                && after.columns().stream().anyMatch(column -> ids.contains(column.id()));
    }

    /**
     * Applies any other schema change to a table of events. Its rows cannot be reloaded, so columns are matched by
     * name, and none is dropped or retyped.
     */
    void forEvents() throws SQLException {
        for (Column old : before.columns()) {
            if (after.find(old.name()).isEmpty() && actual.column(old.name()).isPresent()) {
                // Later rows have no value for the dropped column, so remove its NOT NULL and its default.
                ddl.declarations().kept(old, old.with(old.declaration().bare().nullable()), after);
            }
        }

        for (Column column : after.columns()) {
            Optional<String> present = actual.columns().stream()
                    .map(TargetColumn::name)
                    .filter(name -> dialect.ignoresColumnCase()
                            ? name.equalsIgnoreCase(column.name())
                            : name.equals(column.name()))
                    .findFirst();
            if (present.isEmpty()) {
                ddl.add(column, after);
            } else if (!present.get().equals(column.name())) {
                ddl.rename(present.get(), column.name());
            }
        }
    }

    /** Whether a load needs a new table, because no column survives or the key has changed. */
    boolean needsNewTable() {
        lineage.matchForLoad();
        return lineage.isEmpty() || !lineage.keyStays();
    }

    /** Applies any schema change, which is safe because a load is about to replace every row. */
    void beforeLoad() throws SQLException {
        if (needsNewTable()) {
            replace();
            return;
        }
        release();
        Set<Column> converted = new HashSet<>();
        for (Column column : after.columns()) {
            if (lineage.isKept(column) && feedsWithAnotherType(column)) {
                converted.add(column);
                ddl.declarations().added(column);
            } else if (lineage.isKept(column) && (mustConvert(column) || lacksOrdering(column))) {
                converted.add(column);
            }
        }
        Map<String, Column> dependents = new LinkedHashMap<>();
        for (Column column : after.columns()) {
            if (created
                    && !column.sent()
                    && lineage.predecessorOf(column).isPresent()
                    && !lineage.was(column).sent()
                    && !canStay(column, converted)) {
                for (String statement : dialect.dependents(
                        session.connection(), ddl.name(), lineage.was(column).name())) {
                    dependents.put(statement, column);
                }
                lineage.forget(column);
            }
        }
        dropAndRename();
        for (Column column : after.columns()) {
            if (lineage.isKept(column)) {
                regenerate(column);
            }
        }
        for (Column column : after.columns()) {
            if (mustRedefine(column)) {
                retype(column, type -> emptyIfInTheWay(() -> redefined(column)));
            } else if (lineage.isKept(column) && converted.contains(column)) {
                if (!retype(column, type -> retypeForLoad(column, type))) {
                    rebuild(column);
                    return;
                }
            } else if (lineage.isKept(column) && column.sent() && mustWiden(column)) {
                retype(column, type -> dialect.retype(ddl.session().connection(), ddl.name(), column.name(), type));
            }
        }
        addAndIndex();
        for (Map.Entry<String, Column> dependent : dependents.entrySet()) {
            try {
                ddl.session().execute(dependent.getKey());
            } catch (SQLException failure) {
                throw refused(dependent.getValue(), "be recreated, with its indexes and constraints", failure);
            }
        }
    }

    /**
     * Recreates the table if the sink created it. A user's table would lose its grants, constraints and triggers, so
     * that is left to the user.
     */
    private void replace() throws SQLException {
        if (created) {
            ddl.recreate(after);
        } else if (session.hasRows(actual)) {
            throw new WakelineException(
                    "The key of " + after.table() + " has changed, and this instance did not create " + actual.name()
                            + ". Change it there too and empty it, or drop it; the load then fills it");
        }
    }

    private void rebuild(Column unchangeable) throws SQLException {
        if (!created) {
            throw cannot(
                    unchangeable,
                    "get a type for " + unchangeable.type(),
                    "the database cannot change a column's type");
        }
        ddl.rebuild(after);
    }

    private void dropAndRename() throws SQLException {
        if (!before.identity().equals(after.identity())) {
            ddl.dropIndex();
        }
        // Generated columns go first, since they depend on others.
        for (Column old : before.columns().stream()
                .sorted(Comparator.comparing(Column::sent))
                .toList()) {
            if (!lineage.survives(old) && actual.column(old.name()).isPresent()) {
                try {
                    ddl.drop(old.name());
                } catch (SQLException failure) {
                    throw refused(old, after.find(old.name()).isPresent() ? "be recreated" : "be dropped", failure);
                }
            }
        }
        for (Column column : lineage.renamed()) {
            ddl.rename(lineage.was(column).name(), column.name());
        }
    }

    private void addAndIndex() throws SQLException {
        for (Column column : after.columns().stream()
                .sorted(Comparator.comparing(column -> !column.sent()))
                .toList()) {
            Column old = lineage.predecessorOf(column).orElse(null);
            boolean staysLeftOut = old != null && !old.sent() && !column.sent();
            if (lineage.inTarget(column).isEmpty() && !staysLeftOut) {
                ddl.add(column, after);
            }
        }
        if (!before.identity().equals(after.identity())) {
            ddl.index(after);
        }
    }

    /** Whether a generated column can be kept. It cannot if the name or type of any of its inputs changes. */
    private boolean canStay(Column generated, Set<Column> converted) throws SQLException {
        Column old = lineage.was(generated);
        Set<String> inputs = Expressions.namesIn(old);
        return lineage.isKept(generated)
                && Objects.equals(old.expression(), generated.expression())
                && old.type().equals(generated.type())
                && before.columns().stream()
                        .filter(input -> inputs.contains(input.name()))
                        .allMatch(input -> after.find(input.name())
                                .filter(now -> lineage.predecessorOf(now).equals(Optional.of(input))
                                        && input.type().equals(now.type())
                                        && !converted.contains(now))
                                .isPresent())
                && dialect.computesExactly(session.connection(), ddl.name(), generated, after);
    }

    /** Updates a generated column's expression. Otherwise the target would keep using the old one. */
    private void regenerate(Column column) throws SQLException {
        if (lineage.inTarget(column).orElseThrow().generated()
                && !Objects.equals(lineage.was(column).expression(), column.expression())) {
            String needed =
                    column.expression() == null ? "become an ordinary column" : "get the source's new expression";
            try {
                if (!dialect.regenerate(ddl.session().connection(), ddl.name(), column)) {
                    throw cannot(column, needed, "the sink cannot do that in this database");
                }
            } catch (SQLException failure) {
                throw refused(column, needed, failure);
            }
        }
    }

    /** A column that the user or an earlier release created keeps its definition. */
    private boolean mustRedefine(Column column) {
        return created
                && lineage.isKept(column)
                && ddl.isDefinedWhole(lineage.was(column), after)
                && ddl.isDefinedWhole(column, after)
                && !lineage.was(column).declaration().equals(column.declaration());
    }

    private void redefine(Column column) throws SQLException {
        retype(column, type -> redefined(column));
    }

    private boolean redefined(Column column) throws SQLException {
        ddl.redefine(lineage.was(column), column, after);
        return true;
    }

    /** MySQL's enums and JSON are logged as text, so only their declarations show such a change. */
    private boolean getsOtherTranslatedType(Column column) {
        Column was = lineage.was(column);
        return Stream.of(was, column)
                        .allMatch(each -> each.declaration().database().equals(Declaration.MYSQL))
                && !ddl.declarations()
                        .translated(was, after)
                        .declaration()
                        .hasTypeOf(ddl.declarations().translated(column, after).declaration());
    }

    private boolean mustWiden(Column column) {
        return !lineage.was(column).type().equals(column.type())
                && !ValueRange.always(
                        column.type(), lineage.inTarget(column).orElseThrow().type());
    }

    /**
     * A column of a user's table keeps its type if that holds every new value. In a table that the sink created, it
     * gets the closest type.
     */
    private boolean mustConvert(Column column) throws SQLException {
        ColumnType has = lineage.inTarget(column).orElseThrow().type();
        if ((lineage.was(column).type().widensTo(column.type()) && !getsOtherTranslatedType(column))
                || ValueRange.isNamed(has, column.type().sourceName())
                || ValueRange.isNamed(has, ddl.typeOf(column, after))) {
            return false;
        }
        boolean holdsAll = has.kind() == ValueKind.OTHER
                ? has.sourceName().matches("(?i)(long)?text")
                : ValueRange.always(column.type(), has);
        return created
                || !holdsAll
                || ColumnFits.of(
                                session,
                                actual,
                                column,
                                lineage.inTarget(column).orElseThrow())
                        == Fit.Known.NEVER;
    }

    /** Whether a column must be retyped to sort as the source's does. That may mean going back to the ordinary type. */
    private boolean lacksOrdering(Column column) throws SQLException {
        return created
                && column.sent()
                && !column.ordering().equals(Column.Ordering.NONE)
                && !dialect.ordersAs(
                        session.connection(),
                        ddl.name(),
                        lineage.inTarget(column).orElseThrow().name(),
                        column)
                && (!lineage.was(column).ordering().equals(column.ordering())
                        || dialect.orderedTypeOf(session.connection(), column).isPresent());
    }

    /** Whether a generated column's input changes its type. The generated column must then be dropped first. */
    private boolean feedsWithAnotherType(Column column) {
        Declaration was = lineage.was(column).declaration();
        return created
                && column.sent()
                && !was.equals(Declaration.NONE)
                && !was.hasTypeOf(column.declaration())
                && after.columns().stream()
                        .anyMatch(other ->
                                !other.sent() && Expressions.namesIn(other).contains(column.name()));
    }

    private void release() throws SQLException {
        for (Column column : after.columns()) {
            if (lineage.isKept(column)) {
                ddl.declarations().kept(lineage.was(column), column, after);
            }
        }
    }

    private interface Retyping {
        boolean to(String type) throws SQLException;
    }

    private boolean retype(Column column, Retyping retyping) throws SQLException {
        String type = ddl.typeOf(column, after);
        try {
            return retyping.to(type);
        } catch (SQLException failure) {
            throw refused(column, "become " + type, failure);
        }
    }

    private boolean retypeForLoad(Column column, String type) throws SQLException {
        return emptyIfInTheWay(
                () -> dialect.retypeForLoad(ddl.session().connection(), ddl.name(), column.name(), type));
    }

    private interface Step {
        boolean run() throws SQLException;
    }

    /**
     * Empties the table and runs a step. Without transactional DDL, readers would see the empty table, so it is emptied
     * only if its old values make the step fail.
     */
    private boolean emptyIfInTheWay(Step step) throws SQLException {
        if (!dialect.hasTransactionalDdl()) {
            try {
                return step.run();
            } catch (SQLException failure) {
                if (!Refusals.isAboutData(failure)) {
                    throw failure;
                }
            }
        }
        ddl.session().execute("delete from " + actual.only() + actual.name());
        return step.run();
    }

    private WakelineException refused(Column column, String needed, SQLException failure) throws SQLException {
        if (ddl.session().isTransient(failure)) {
            throw failure;
        }
        return cannot(column, needed, Refusals.ofStatement(failure, dialect));
    }

    private WakelineException cannot(Column column, String needed, String reason) {
        return new WakelineException("Column " + column.name() + " of " + actual.name() + " has to " + needed
                + ", as in " + after.table() + ", but: " + reason + ". Change it there, and start again");
    }

    /** Without a reload, a change of a custom type can only be a rename. */
    private static boolean isRenamed(ColumnType old, ColumnType now) {
        return old.kind() == ValueKind.OTHER && now.kind() == ValueKind.OTHER;
    }
}
