package io.wakeline.cdc.mysql;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Reads the declarations of a table's columns from {@code SHOW CREATE TABLE}, which both servers print in statement
 * syntax.
 */
final class DeclaredColumns {

    private DeclaredColumns() {}

    static TableSpec read(String createTable, TableSpec table) {
        Map<String, ColumnSpec> declared = new HashMap<>();
        Tokens tokens = new Tokens(Query.printed(createTable));
        while (!tokens.atEnd() && !tokens.accept("(")) {
            tokens.next();
        }
        do {
            Optional<ColumnSpec> column =
                    tokens.peek().kind() == Tokens.Kind.QUOTED_NAME ? table.find(tokens.name()) : Optional.empty();
            Optional<Tokens.Token> fallback = Optional.empty();
            boolean json = false;
            while (!tokens.atEnd() && !tokens.peek().is(",") && !tokens.peek().is(")")) {
                if (tokens.accept("default")) {
                    fallback = ColumnDefault.read(tokens);
                } else if (tokens.accept("check", "(", "json_valid", "(")) {
                    json = column.isPresent()
                            && tokens.next().text().equals(column.get().name());
                    for (int open = 2; open > 0 && !tokens.atEnd(); tokens.skip()) {
                        json &= tokens.peek().is(")");
                        open -= tokens.peek().is(")") ? 1 : 0;
                    }
                } else {
                    tokens.skip();
                }
            }
            if (column.isPresent()) {
                ColumnSpec spec = column.get().declared().withDefault(fallback);
                declared.put(spec.name(), json ? spec.holdingJson() : spec);
            }
        } while (tokens.accept(","));
        return table.withColumns(table.columns().stream()
                .map(column -> declared.getOrDefault(column.name(), column))
                .toList());
    }
}
