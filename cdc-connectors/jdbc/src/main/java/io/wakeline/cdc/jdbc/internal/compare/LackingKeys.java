package io.wakeline.cdc.jdbc.internal.compare;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.jdbc.internal.dialect.KeyStatements;
import io.wakeline.cdc.jdbc.internal.mariadb.MariaDbDialect;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.Inventory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/** Finds the indexes and foreign keys of a MySQL or MariaDB source that the target lacks, under the target's names. */
final class LackingKeys {

    private final Target target;
    private final Session session;
    private final BiFunction<TableName, String, Optional<String>> delivered;
    private final ListMultimap<TableName, Inventory.Key> present;
    private final List<String> descriptions = new ArrayList<>();
    private final List<String> statements = new ArrayList<>();

    /** The function gives the name in the target of a source table's column, and is empty if the instance does not deliver it. */
    LackingKeys(
            Target target,
            Session session,
            Inventory ofTarget,
            BiFunction<TableName, String, Optional<String>> delivered) {
        this.target = target;
        this.session = session;
        this.delivered = delivered;
        this.present = Multimaps.index(ofTarget.keys(), Inventory.Key::table);
    }

    /** Foreign keys come last, since each needs an index on its parent. */
    void find(List<Inventory.Key> ofSource) throws SQLException {
        for (Inventory.Key key : ofSource.stream()
                .sorted(Comparator.comparing(Inventory.Key::kind))
                .toList()) {
            Inventory.Key wanted = inTarget(key);
            if (present.get(wanted.table()).stream().noneMatch(has -> serves(has, wanted))) {
                descriptions.add((key.kind() == Inventory.Key.Kind.FOREIGN ? "foreign key " : "index ") + key.name()
                        + " on " + key.table());
                session.dialect
                        .describe(session.connection(), wanted.table())
                        .filter(table -> wanted.columns().stream()
                                        .allMatch(column -> table.column(column).isPresent())
                                && wanted.reference().stream()
                                        .noneMatch(parent -> parent.columns().contains("")))
                        .flatMap(table -> session.dialect.creation(wanted, table))
                        .ifPresent(statements::add);
            }
        }
        session.rollback();
        if (session.dialect instanceof MariaDbDialect && !statements.isEmpty()) {
            // MySQL's default mode refuses any DDL on a table that has a zero date as a default.
            statements.add(0, "SET SESSION sql_mode = 'STRICT_ALL_TABLES'");
        }
    }

    List<String> descriptions() {
        return descriptions;
    }

    /** Returns a statement for each missing key that the target supports, and whose columns are replicated. */
    List<String> statements() {
        return statements;
    }

    /** A column that is not delivered gets the empty name. */
    private Inventory.Key inTarget(Inventory.Key key) {
        return new Inventory.Key(
                target.nameOf(key.table()),
                key.name(),
                key.kind(),
                key.parts().stream()
                        .map(part -> new Inventory.Key.Part(
                                delivered.apply(key.table(), part.column()).orElse(""),
                                part.prefix(),
                                part.descending()))
                        .toList(),
                key.reference()
                        .map(parent -> new Inventory.Key.Reference(
                                target.nameOf(parent.table()),
                                parent.columns().stream()
                                        .map(column -> delivered
                                                .apply(parent.table(), column)
                                                .orElse(""))
                                        .toList(),
                                parent.onDelete(),
                                parent.onUpdate())));
    }

    /** Whether an existing key does the job of the wanted one. An index on an expression is matched by name only. */
    private static boolean serves(Inventory.Key has, Inventory.Key wanted) {
        if (has.columns().contains("") || wanted.columns().contains("")) {
            return has.kind() == wanted.kind()
                    && (has.name().equals(wanted.name()) || has.name().equals(KeyStatements.nameInPostgres(wanted)));
        }
        return switch (wanted.kind()) {
            case INDEX ->
                (has.kind() == Inventory.Key.Kind.INDEX || has.kind() == Inventory.Key.Kind.UNIQUE)
                        && Collections.indexOfSubList(has.columns(), wanted.columns()) == 0;
            case UNIQUE ->
                has.kind() == wanted.kind() && Set.copyOf(has.columns()).equals(Set.copyOf(wanted.columns()));
            case FULLTEXT, SPATIAL, FOREIGN ->
                has.kind() == wanted.kind()
                        && has.columns().equals(wanted.columns())
                        && has.reference()
                                .map(Inventory.Key.Reference::table)
                                .equals(wanted.reference().map(Inventory.Key.Reference::table));
        };
    }
}
