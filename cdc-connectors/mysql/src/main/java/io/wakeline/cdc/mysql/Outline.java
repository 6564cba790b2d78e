package io.wakeline.cdc.mysql;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What can be learned from any {@code ALTER TABLE}, even one that {@link Alteration} cannot apply.
 *
 * @param renames each renamed column's new name, by its old name
 * @param cascades whether it may add a foreign key that cascades
 */
record Outline(Map<String, String> renames, boolean cascades) {
    static Outline of(Query query) {
        Map<String, String> renames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        boolean cascades = false;
        for (Tokens tokens = new Tokens(query); !tokens.atEnd(); ) {
            if (tokens.accept("change") || tokens.accept("rename", "column")) {
                tokens.accept("column");
                tokens.accept("if", "exists");
                String old = tokens.next().text();
                tokens.accept("to");
                renames.put(old, tokens.next().text());
            } else if (tokens.accept("cascade") || tokens.accept("set", "null")) {
                cascades = true;
            } else {
                tokens.skip();
            }
        }
        return new Outline(renames, cascades);
    }

    /** Renames columns but keeps their ids, so that the logger recognizes a masked column under its new name. */
    TableSpec rename(TableSpec table) {
        List<ColumnSpec> columns = table.columns().stream()
                .filter(column -> renames.containsKey(column.name())
                        || renames.values().stream().noneMatch(column.name()::equalsIgnoreCase))
                .map(column -> column.named(renames.getOrDefault(column.name(), column.name())))
                .toList();
        List<String> key = table.key().stream()
                .map(name -> renames.getOrDefault(name, name))
                .filter(name -> columns.stream().map(ColumnSpec::name).anyMatch(name::equals))
                .toList();
        return new TableSpec(table.name(), columns, key, table.cascades(), table.charset(), table.lastId());
    }
}
