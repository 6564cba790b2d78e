package io.wakeline.cdc.mysql;

import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.TableName;
import java.util.ArrayList;
import java.util.List;

/** Reads a table's cascades from {@code SHOW CREATE TABLE}. MariaDB's {@code information_schema} hides them from a user who may only read. */
final class ForeignKeys {
    private ForeignKeys() {}

    static List<Cascade> read(String definition, TableSpec table, boolean accepted) {
        Tokens tokens = new Tokens(Query.printed(table.name().schema(), definition));
        List<Cascade> cascades = new ArrayList<>();
        while (!tokens.atEnd()) {
            if (!tokens.accept("constraint")) {
                tokens.next();
                continue;
            }
            String name = tokens.name();
            if (tokens.accept("foreign", "key")) {
                List<ColumnSpec> columns = names(tokens).stream()
                        .map(column -> table.find(column).orElseThrow(Tokens::notUnderstood))
                        .toList();
                tokens.expect("references");
                TableName parent = tokens.table();
                List<String> parentColumns = names(tokens);
                Cascade.Action onDelete = action(tokens, "delete");
                Cascade.Action onUpdate = action(tokens, "update");
                if (onDelete != Cascade.Action.NONE || onUpdate != Cascade.Action.NONE) {
                    cascades.add(new Cascade(
                            name,
                            columns.stream().map(column -> column.column().id()).toList(),
                            parent,
                            parentColumns,
                            onDelete,
                            onUpdate,
                            columns.stream().map(ForeignKeys::match).toList(),
                            accepted));
                }
            }
        }
        return cascades;
    }

    /** A CHAR has no trailing spaces, and MySQL's Unicode 9 collations do not pad. */
    private static Cascade.Match match(ColumnSpec column) {
        String collation = column.collation();
        return new Cascade.Match(
                collation.endsWith("_ci"),
                column.type().name().equals("varchar") && !collation.matches(".*_(nopad|0900)_.*"));
    }

    private static List<String> names(Tokens tokens) {
        List<String> names = new ArrayList<>();
        tokens.expect("(");
        do {
            names.add(tokens.name());
        } while (tokens.accept(","));
        tokens.expect(")");
        return names;
    }

    private static Cascade.Action action(Tokens tokens, String event) {
        if (!tokens.accept("on", event)) {
            return Cascade.Action.NONE;
        } else if (tokens.accept("set", "null")) {
            return Cascade.Action.SET_NULL;
        }
        tokens.acceptAny("no", "set");
        return tokens.next().is("cascade") ? Cascade.Action.FOLLOW : Cascade.Action.NONE;
    }
}
