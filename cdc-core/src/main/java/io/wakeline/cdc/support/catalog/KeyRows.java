package io.wakeline.cdc.support.catalog;

import com.google.common.collect.Multimaps;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.spi.Inventory;
import java.util.List;
import java.util.Optional;

/**
 * Builds keys from catalog rows. There is one row per key column, in the key's order.
 *
 * <pre>
 * schema, table, name, kind, column, prefix, 1 if descending, [parent's schema, table, column, on delete, on update]
 * </pre>
 */
final class KeyRows {

    private KeyRows() {}

    static List<Inventory.Key> read(List<List<String>> rows) {
        return Multimaps.index(rows, row -> row.subList(0, 4)).asMap().values().stream()
                .map(columns -> key(List.copyOf(columns)))
                .toList();
    }

    private static Inventory.Key key(List<List<String>> rows) {
        List<String> first = rows.get(0);
        Inventory.Key.Kind kind = Inventory.Key.Kind.valueOf(first.get(3));
        return new Inventory.Key(
                new TableName(first.get(0), first.get(1)),
                first.get(2),
                kind,
                rows.stream()
                        .map(row -> new Inventory.Key.Part(
                                row.get(4),
                                Integer.parseInt(row.get(5)),
                                row.get(6).equals("1")))
                        .toList(),
                kind != Inventory.Key.Kind.FOREIGN
                        ? Optional.empty()
                        : Optional.of(new Inventory.Key.Reference(
                                new TableName(first.get(7), first.get(8)),
                                rows.stream().map(row -> row.get(9)).toList(),
                                first.get(10),
                                first.get(11))));
    }
}
