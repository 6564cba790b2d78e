package io.wakeline.cdc.jdbc.internal.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.internal.session.Refusals;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.io.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/**
 * Creates the source's custom types and collations in a PostgreSQL target. If the user has already created one of the
 * same name, it is used unchanged.
 */
record PostgresTypes(Connection connection, Dialect dialect) {
    /** Starts the comment on a type that the sink created. A digest of the type's definition follows. */
    private static final String OURS = "Kept by Wakeline ";

    private static final Map<Declaration.Part.Kind, String> LETTERS = Map.of(
            Declaration.Part.Kind.ENUM, "e", Declaration.Part.Kind.DOMAIN, "d", Declaration.Part.Kind.COMPOSITE, "c");

    private static final String UNUSED = """
            select oid::regtype from pg_type t where starts_with(typname, 'wakeline_outdated_') and pg_has_role(typowner, 'usage')
                and not exists (select from pg_depend where refobjid in (t.oid, t.typarray) and deptype = 'n')""";

    /** An extension may be in another schema here. */
    private static final String OF_EXTENSION = """
            select t.oid::regtype from pg_type t join pg_depend on classid = 'pg_type'::regclass and objid = t.oid and deptype = 'e'
            where typname = ? and to_regtype(?) is null""";

    /**
     * Returns the column's custom type and collation as SQL. Empty if it has neither, or the target cannot support
     * them.
     */
    Optional<String> declare(Column column, TableSchema table, String ordinaryType) throws SQLException {
        Declaration declared = column.declaration();
        boolean identifies =
                !table.keyless() && table.keySchema().find(column.name()).isPresent();
        if ((declared.type().isEmpty() && declared.collation().isEmpty())
                || (identifies
                        && !declared.parts(Declaration.Part.Kind.COMPOSITE).isEmpty())) {
            return Optional.empty();
        }
        StringBuilder type = new StringBuilder();
        Optional<SQLException> refusal = Attempt.of(connection, dialect, () -> {
            String name = declared.type().isEmpty() ? ordinaryType : spelledHere(declared);
            String collation = declared.collation().isEmpty() ? "" : " collate " + declared.collation();
            ensureAll(declared);
            // A key column must also support comparison with an untyped parameter.
            Sql.execute(
                    connection,
                    "select cast(null as " + name + ")" + collation + (identifies ? " = null" : "") + " where false");
            type.append(name).append(collation);
        });
        refusal.ifPresent(refused -> LoggerFactory.getLogger(PostgresTypes.class)
                .warn(
                        "Column {} of {} is {} in the target, which cannot use the source's type: {}",
                        column.name(),
                        table.table(),
                        ordinaryType,
                        Refusals.firstLine(refused)));
        return refusal.isPresent() ? Optional.empty() : Optional.of(type.toString());
    }

    void ensureAll(Declaration declared) throws SQLException {
        Map<String, String> marks = new LinkedHashMap<>();
        for (Declaration.Part part : declared.needs()) {
            String mark = OURS
                    + Hashing.murmur3_128()
                            .hashString(part.id() + part.body() + Maps.filterKeys(marks, part.body()::contains), UTF_8);
            marks.put(part.name(), mark);
            if (part.kind() == Declaration.Part.Kind.COLLATION) {
                if (Sql.text(connection, "select to_regcollation(?)", part.name())
                        .isEmpty()) {
                    dialect.createSchema(connection, nameOf(part).schema());
                    Sql.execute(connection, "create collation " + part.name() + " (" + part.body() + ")");
                }
            } else if (part.kind() != Declaration.Part.Kind.INSTALLED) {
                ensure(part, mark);
            }
        }
    }

    static String literal(String text) {
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    private String spelledHere(Declaration declared) throws SQLException {
        for (Declaration.Part part : declared.parts(Declaration.Part.Kind.INSTALLED)) {
            String here = Sql.text(connection, OF_EXTENSION, nameOf(part).name(), part.name());
            if (!here.isEmpty() && declared.type().startsWith(part.name())) {
                return here + declared.type().substring(part.name().length());
            }
        }
        return declared.type();
    }

    /**
     * Creates a type. If the sink created an older version, that is renamed, and its columns move to the new type when
     * they are loaded.
     */
    private void ensure(Declaration.Part part, String mark) throws SQLException {
        for (List<String> found : Sql.rows(
                connection,
                "select oid, obj_description(oid, 'pg_type'), typtype from pg_type where oid = to_regtype(?)",
                part.name())) {
            if (!found.get(1).startsWith(OURS) && !found.get(2).equals(LETTERS.get(part.kind()))) {
                throw new SQLException(part.name() + " is another kind of type there");
            } else if (!found.get(1).startsWith(OURS) || found.get(1).equals(mark)) {
                return;
            }
            Sql.execute(connection, "alter type " + part.name() + " rename to wakeline_outdated_" + found.get(0));
        }
        dialect.createSchema(connection, nameOf(part).schema());
        Sql.execute(
                connection,
                switch (part.kind()) {
                    case ENUM ->
                        "create type " + part.name() + " as enum ("
                                + part.members().stream()
                                        .map(PostgresTypes::literal)
                                        .collect(Collectors.joining(", ")) + ")";
                    case DOMAIN -> "create domain " + part.name() + " as " + part.body();
                    default -> "create type " + part.name() + " as (" + part.body() + ")";
                });
        Sql.execute(connection, "comment on type " + part.name() + " is " + literal(mark));
        if (part.kind() == Declaration.Part.Kind.DOMAIN) {
            for (String constraint : part.members()) {
                // Ignore a failure: the constraint may call a function that the target lacks.
                Attempt.of(
                        connection,
                        dialect,
                        () -> Sql.execute(connection, "alter domain " + part.name() + " add constraint " + constraint));
            }
        }
    }

    /**
     * Renames a type that the sink created if a new table needs its name. It is not dropped, since columns that are not
     * reloaded yet may still use it.
     */
    void makeWayFor(TableName table) throws SQLException {
        for (String oid : Sql.texts(
                connection,
                "select oid from pg_type where oid = to_regtype(?) and starts_with(obj_description(oid, 'pg_type'), ?)",
                dialect.quote(table),
                OURS)) {
            Sql.execute(connection, "alter type " + dialect.quote(table) + " rename to wakeline_outdated_" + oid);
        }
    }

    boolean isOurs(long type) throws SQLException {
        return Sql.text(connection, "select obj_description(?::oid, 'pg_type')", type)
                .startsWith(OURS);
    }

    void dropUnused() throws SQLException {
        for (List<String> unused = Sql.texts(connection, UNUSED);
                !unused.isEmpty();
                unused = Sql.texts(connection, UNUSED)) {
            Sql.execute(connection, "drop type " + String.join(", ", unused));
        }
    }

    private TableName nameOf(Declaration.Part part) throws SQLException {
        List<String> words = Sql.texts(connection, "select unnest(parse_ident(?))", part.name());
        return new TableName(words.get(0), words.get(words.size() - 1));
    }
}
