package io.wakeline.cdc.jdbc.internal.postgres;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.ReplayException;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the enums and domains that a target column uses in sync with the source's, whoever created them and whatever
 * their names.
 */
record PostgresMembers(Connection connection, Dialect dialect) {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresMembers.class);

    private static final String INSIDE = """
            with recursive inside (oid) as (
                select atttypid from pg_attribute where attrelid = to_regclass(?) and attname = ?
                union
                select part from inside join pg_type t using (oid),
                    lateral (select typbasetype union all select typelem union all select atttypid from pg_attribute where attrelid = typrelid and attnum > 0) p (part))
            select oid, oid::regtype from inside join pg_type using (oid) where typtype = ?::"char" and oid >= 16384""";

    private record Twin(long oid, String name) {}

    /** Adds enum labels, and drops obsolete domain constraints. A new label must be committed before it can be used. */
    void admit(TableName table, @Nullable Column before, Column after) throws SQLException {
        Declaration declared = after.declaration();
        for (Declaration.Part part : declared.parts(Declaration.Part.Kind.ENUM)) {
            Twin twin = twinOf(part, table, after, "e").orElse(null);
            List<String> statements =
                    twin == null ? List.of() : relabelling(twin, membersOf(part, before), part.members());
            if (!statements.isEmpty() && tryTo("give " + requireNonNull(twin).name() + " its new labels", statements)) {
                connection.rollback();
                // The rollback may have removed the type itself.
                if (Sql.texts(connection, "select 1 from pg_type where oid = ?::oid", twin.oid())
                        .isEmpty()) {
                    new PostgresTypes(connection, dialect).ensureAll(declared);
                } else {
                    run(relabelling(
                            new Twin(twin.oid(), Sql.text(connection, "select ?::oid::regtype", twin.oid())),
                            membersOf(part, before),
                            part.members()));
                }
                connection.commit();
                throw new ReplayException("The new labels of " + twin.name() + " had to be committed first.");
            }
        }
        for (Declaration.Part part : declared.parts(Declaration.Part.Kind.DOMAIN)) {
            for (String constraint : membersOf(part, before).isPresent()
                    ? membersOf(part, before).get()
                    : ourConstraints(part, table, after).orElse(List.of())) {
                if (!part.members().contains(constraint)
                        && !part.members().stream()
                                .map(PostgresMembers::withoutId)
                                .toList()
                                .contains(constraint)) {
                    alterDomain(part, table, after, "drop constraint if exists " + nameOf(constraint));
                }
            }
        }
    }

    /** Adds new domain constraints. One may exist already, if another column uses the same domain. */
    void constrain(TableName table, @Nullable Column before, Column after) throws SQLException {
        for (Declaration.Part part : after.declaration().parts(Declaration.Part.Kind.DOMAIN)) {
            for (String constraint : part.members()) {
                if (membersOf(part, before).isPresent()
                        ? !membersOf(part, before).get().contains(constraint)
                        : ourConstraints(part, table, after)
                                .filter(present -> !present.contains(withoutId(constraint)))
                                .isPresent()) {
                    alterDomain(part, table, after, "add constraint " + constraint);
                }
            }
        }
    }

    /** A label counts as renamed if the source no longer has it, and has a new label in its position. */
    private List<String> relabelling(Twin twin, Optional<List<String>> earlier, List<String> wanted)
            throws SQLException {
        List<String> present = new ArrayList<>(Sql.texts(
                connection,
                "select enumlabel from pg_enum where enumtypid = ?::oid order by enumsortorder",
                twin.oid()));
        Set<String> has = new HashSet<>(present);
        if (!present.equals(wanted) && earlier.equals(Optional.of(present)) && has.equals(Set.copyOf(wanted))) {
            return permuting(twin, present, wanted);
        }
        List<String> statements = new ArrayList<>();
        for (int index = 0; index < wanted.size(); index++) {
            String label = wanted.get(index);
            if (has.add(label)) {
                int place = index == 0 ? 0 : present.indexOf(wanted.get(index - 1)) + 1;
                String alter = "alter type " + twin.name();
                String next = place < present.size() ? present.get(place) : null;
                if (next != null
                        && !wanted.contains(next)
                        && earlier.filter(labels -> labels.contains(next)).isPresent()) {
                    statements.add(alter + " rename value " + PostgresTypes.literal(next) + " to "
                            + PostgresTypes.literal(label));
                    present.set(place, label);
                } else {
                    statements.add(alter + " add value " + PostgresTypes.literal(label)
                            + (next == null ? "" : " before " + PostgresTypes.literal(next)));
                    present.add(place, label);
                }
            }
        }
        return statements;
    }

    /**
     * Returns the current constraints of a domain that the sink created. The source's domain may have changed while no
     * captured column used it.
     */
    private Optional<List<String>> ourConstraints(Declaration.Part part, TableName table, Column column)
            throws SQLException {
        Optional<Twin> twin = twinOf(part, table, column, "d");
        return twin.isEmpty()
                        || !new PostgresTypes(connection, dialect)
                                .isOurs(twin.get().oid())
                ? Optional.empty()
                : Optional.of(Sql.texts(
                        connection,
                        "select format('%I check (%s)', conname, pg_get_expr(conbin, 0)) from pg_constraint where contypid = ?::oid and contype = 'c'",
                        twin.get().oid()));
    }

    private static String withoutId(String constraint) {
        return constraint.replaceFirst(" /\\* \\d+ \\*/$", "");
    }

    /** Renames labels that have swapped names, by way of temporary names. */
    private static List<String> permuting(Twin twin, List<String> present, List<String> wanted) {
        String rename = "alter type " + twin.name() + " rename value ";
        return Stream.concat(
                        IntStream.range(0, wanted.size())
                                .mapToObj(index -> rename + PostgresTypes.literal(present.get(index)) + " to 'wakeline "
                                        + index + "'"),
                        IntStream.range(0, wanted.size())
                                .mapToObj(index -> rename + "'wakeline " + index + "' to "
                                        + PostgresTypes.literal(wanted.get(index))))
                .toList();
    }

    private void alterDomain(Declaration.Part part, TableName table, Column column, String clause) throws SQLException {
        Optional<Twin> twin = twinOf(part, table, column, "d");
        if (twin.isPresent()) {
            tryTo(
                    "keep the constraints of " + twin.get().name() + " in step",
                    List.of("alter domain " + twin.get().name() + " " + clause));
        }
    }

    /** Finds the matching target type: the only one of its kind in the column, or else the one with the same name. */
    private Optional<Twin> twinOf(Declaration.Part part, TableName table, Column column, String letter)
            throws SQLException {
        List<Twin> inside = Sql.query(
                connection,
                INSIDE,
                row -> new Twin(row.getLong(1), row.getString(2)),
                dialect.quote(table),
                column.name(),
                letter);
        if (inside.size() == 1 && column.declaration().parts(part.kind()).size() == 1) {
            return Optional.of(inside.get(0));
        }
        String namesake = Sql.text(connection, "select to_regtype(?)::oid", part.name());
        return inside.stream()
                .filter(twin -> namesake.equals(Long.toString(twin.oid())))
                .findFirst();
    }

    private static Optional<List<String>> membersOf(Declaration.Part part, @Nullable Column before) {
        return Optional.ofNullable(before).stream()
                .flatMap(column -> column.declaration().needs().stream())
                // A type translated from MySQL has id 0. MySQL never renames a label, so its earlier labels do not
                // matter.
                .filter(old -> old.id() == part.id() && part.id() != 0)
                .map(Declaration.Part::members)
                .findFirst();
    }

    private static String nameOf(String constraint) {
        return constraint.replaceFirst("(?s)^((?:\"[^\"]*\")+|\\S+) .*", "$1");
    }

    private boolean tryTo(String aim, List<String> statements) throws SQLException {
        Optional<SQLException> refusal = Attempt.of(connection, dialect, () -> run(statements));
        refusal.filter(refused -> !"42710".equals(refused.getSQLState()))
                .ifPresent(refused -> LOG.warn("The sink cannot {}: {}", aim, Refusals.ofStatement(refused, dialect)));
        return refusal.isEmpty();
    }

    private void run(List<String> statements) throws SQLException {
        for (String statement : statements) {
            Sql.execute(connection, statement);
        }
    }
}
