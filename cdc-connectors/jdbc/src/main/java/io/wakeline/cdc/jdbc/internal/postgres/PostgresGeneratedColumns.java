package io.wakeline.cdc.jdbc.internal.postgres;

import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.ValueKind;
import io.wakeline.cdc.jdbc.internal.dialect.Expressions;
import io.wakeline.cdc.jdbc.internal.session.Attempt;
import io.wakeline.cdc.jdbc.spi.Dialect;
import io.wakeline.cdc.spi.io.Sql;
import io.wakeline.cdc.support.catalog.Fingerprints;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Makes a PostgreSQL target compute generated columns as the source does. Their inputs must compare as they do at the
 * source: an enum stored as text, or text in another collation, would give different values.
 */
final class PostgresGeneratedColumns {

    private static final int DEFAULT_COLLATION = 100;

    /**
     * Whether a column's expression depends on the database's default collation, and that collation differs from the
     * given rules. Text search and user functions count as dependent. So does any function that receives the default
     * collation and is not known to ignore it.
     */
    private static final String USES_OTHER_DEFAULT = """
            select 1 from pg_attribute join pg_attrdef on adrelid = attrelid and adnum = attnum,
                   regexp_split_to_table(adbin::text, '[{]') step left join pg_proc p on p.oid = substring(step from 'funcid (\\d+)')::oid
             where attrelid = ?::regclass and attname = ? and (select rules from {collations} c where oid = 100) <> ?
               and (proname ~ '^ts_|to_ts(vector|query)' or p.oid >= 16384
                    or step ~ ':inputcollid(s .o[ \\d]*)? 100\\y'
                       and coalesce(proname::text, '') !~ '^((any)?text(any)?cat|text(eq|ne)?|varchar|[lr]pad|[blr]trim|left|right|substr(ing)?)$')""".replace("{collations}", Fingerprints.POSTGRES_COLLATIONS);

    private static final String FACTS = """
            select format_type(atttypid, atttypmod), atttypmod < 0 and atttypid in (to_regtype(?), to_regtype(?)), attcollation,
                   (select rules from {collations} c where c.oid = coalesce(nullif(attcollation, 0), 100)),
                   array(select enumlabel::text from pg_enum where enumtypid = atttypid order by enumsortorder)
              from pg_attribute where attrelid = ?::regclass and attname = ?""".replace("{collations}", Fingerprints.POSTGRES_COLLATIONS);

    private static final String DEPENDENTS = """
            select restoring from pg_attribute, lateral (
                   select pg_get_indexdef(objid) from pg_depend join pg_index on classid = 'pg_class'::regclass and indexrelid = objid
                    where refobjid = attrelid and refobjsubid = attnum
                      and not exists (select from pg_constraint where conindid = objid and conrelid = attrelid)
                    union
                   select format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
                     from pg_constraint where conrelid = attrelid and attnum = any (conkey) and contype <> 'n'
                    union
                   select format('alter table %s alter %I set not null', attrelid::regclass, attname) where attnotnull) d (restoring)
             where attrelid = ?::regclass and attname = ?""";

    private record Facts(String type, boolean sameType, long collation, String rules, List<String> labels) {}

    private final Connection connection;
    private final Dialect dialect;

    PostgresGeneratedColumns(Connection connection, Dialect dialect) {
        this.connection = connection;
        this.dialect = dialect;
    }

    /** Returns a type that sorts as the source's does. Empty if the ordinary type already does, or if no type would. */
    Optional<String> typeOf(Column column) throws SQLException {
        if (!column.ordering().labels().isEmpty()) {
            return enumOf(column);
        } else if (column.type().kind() != ValueKind.TEXT || !column.sent()) {
            return Optional.empty();
        }
        String type = dialect.typeOf(connection, column.type(), false);
        return Sql.texts(
                        connection,
                        "select nullif(oid, " + DEFAULT_COLLATION + ")::regcollation from "
                                + Fingerprints.POSTGRES_COLLATIONS + " c where rules = ? order by oid limit 1",
                        column.ordering().collation())
                .stream()
                .filter(collation -> !collation.isEmpty())
                .map(collation -> type + " collate " + collation)
                .findFirst();
    }

    boolean ordersAs(TableName table, String name, Column column) throws SQLException {
        Facts facts = facts(table, name, column).orElseThrow();
        return column.ordering().labels().isEmpty()
                ? column.type().kind() != ValueKind.TEXT
                        || column.ordering().collation().equals(facts.rules())
                : hasTypeOf(column, facts);
    }

    boolean computesExactly(TableName table, Column generated, TableSchema schema) throws SQLException {
        Set<String> words = Expressions.namesIn(generated);
        Set<Long> collations = new HashSet<>();
        for (Column column : schema.columns()) {
            boolean input = column.sent() && words.contains(column.name());
            if (input || column.equals(generated)) {
                Facts facts = facts(table, column.name(), column).orElse(null);
                if (facts == null || !hasTypeOf(column, facts)) {
                    return false;
                } else if (input
                        && !column.ordering().collation().isEmpty()
                        && !column.ordering().collation().equals(facts.rules())) {
                    return false;
                } else if (input && facts.collation() != 0 && facts.collation() != DEFAULT_COLLATION) {
                    collations.add(facts.collation());
                }
            }
        }
        // Two different non-default collations would conflict.
        return collations.size() <= 1
                && !words.contains("tableoid")
                && Sql.texts(
                                connection,
                                USES_OTHER_DEFAULT,
                                dialect.quote(table),
                                generated.name(),
                                generated.ordering().collation())
                        .isEmpty();
    }

    List<String> dependents(TableName table, String column) throws SQLException {
        return Sql.texts(connection, DEPENDENTS, dialect.quote(table), column);
    }

    void regenerate(TableName table, Column column) throws SQLException {
        String wanted = column.expression();
        String present = Sql.text(
                connection,
                "select pg_get_expr(adbin, adrelid) from pg_attrdef join pg_attribute on attrelid = adrelid and attnum = adnum where adrelid = ?::regclass and attname = ?",
                dialect.quote(table),
                column.name());
        if (wanted == null || !wanted.replace("public.", "").equals(present.replace("public.", ""))) {
            Sql.execute(
                    connection,
                    "alter table " + dialect.quote(table) + " alter column " + dialect.quote(column.name())
                            + (wanted == null ? " drop expression" : " set expression as (" + wanted + ")"));
        }
    }

    private static boolean hasTypeOf(Column column, Facts facts) {
        String name = column.type().sourceName();
        boolean same = name.equals(facts.type())
                || name.replaceFirst("^(time\\w*)\\(6\\)", "$1").equals(facts.type())
                || (facts.sameType()
                        && (!name.contains("(")
                                || !column.declaration()
                                        .parts(Declaration.Part.Kind.DOMAIN)
                                        .isEmpty()));
        return same && facts.labels().equals(column.ordering().labels());
    }

    private Optional<Facts> facts(TableName table, String name, Column column) throws SQLException {
        String type = column.type().equals(ColumnType.MAPPED_TEXT)
                        || column.type().sourceName().isEmpty()
                ? "void"
                : column.type().sourceName();
        return Sql.query(
                        connection,
                        FACTS,
                        row -> new Facts(
                                row.getString(1), row.getBoolean(2), row.getLong(3), row.getString(4), List.of((String
                                                [])
                                        row.getArray(5).getArray())),
                        type,
                        column.declaration().type().isEmpty()
                                ? type
                                : column.declaration().type(),
                        dialect.quote(table),
                        name)
                .stream()
                .findFirst();
    }

    /**
     * Returns the source's enum type, creating it if needed, also under a domain. Empty if the role may not create it.
     */
    private Optional<String> enumOf(Column column) throws SQLException {
        boolean made = !column.declaration().type().isEmpty()
                && Attempt.of(
                                connection,
                                dialect,
                                () -> new PostgresTypes(connection, dialect).ensureAll(column.declaration()))
                        .isEmpty();
        return made ? Optional.of(column.type().sourceName()) : Optional.empty();
    }
}
