package io.wakeline.cdc;

import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Resolves the column names in a map to the columns of a logged schema. Names are also looked up in the table's current
 * schema.
 */
record ColumnNames(TableSchema logged, TableSchema present) {
    /** Returns the logged column that has this name now, followed by the one that had it when the schema was logged. */
    Stream<Column> meanings(String name) {
        Stream<Column> now = present.find(name).stream()
                .flatMap(named -> logged.columns().stream()
                        .filter(column -> column.id() == named.id() && column.id() != Column.IN_DOUBT));
        return Stream.concat(now, logged.find(name).stream());
    }

    /**
     * Returns every column that the name may refer to. Omitting a column fails closed: it stays omitted after a rename,
     * and so does any column with an unknown id that might be the same column.
     */
    Stream<Column> everyMeaning(String name) {
        Set<Integer> ids = formerIds(name);
        Stream<Column> renamed = logged.columns().stream()
                .filter(column -> ids.contains(column.id()) || (!ids.isEmpty() && column.id() == Column.IN_DOUBT));
        return Stream.concat(meanings(name), renamed);
    }

    /** The column that has this name or, failing that, has had it or will have it. */
    Optional<Column> followed(String name) {
        return logged.find(name)
                .or(() -> everyMeaning(name)
                        .filter(column -> column.id() != Column.IN_DOUBT)
                        .findFirst());
    }

    /** Returns whether the table has such a column, in the logged schema or in the current one. */
    boolean knows(String name) {
        return followed(name).isPresent()
                || new ColumnNames(present, present).followed(name).isPresent();
    }

    /** The ids of the columns that had this name before a rename or a drop. */
    Set<Integer> formerIds(String name) {
        return Stream.of(logged, present)
                .flatMap(schema -> schema.formerNames().stream())
                .filter(former -> former.name().equalsIgnoreCase(name))
                .map(TableSchema.FormerName::id)
                .collect(Collectors.toSet());
    }
}
