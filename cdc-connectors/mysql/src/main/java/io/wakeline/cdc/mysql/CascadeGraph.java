package io.wakeline.cdc.mysql;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.wakeline.cdc.Cascade;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.TableName;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which tables' cascades start from which. */
final class CascadeGraph {
    private record Edge(TableName child, Cascade cascade) {}

    private final SetMultimap<TableName, Edge> byParent = HashMultimap.create();

    CascadeGraph(Stream<TableSpec> tables) {
        tables.forEach(table ->
                table.cascades().forEach(cascade -> byParent.put(cascade.parent(), new Edge(table.name(), cascade))));
    }

    boolean isParent(TableName table) {
        return byParent.containsKey(table);
    }

    /** Whether a cascade from this table goes by one of these columns. */
    boolean refersTo(TableName parent, Collection<String> columns) {
        return byParent.get(parent).stream()
                .flatMap(edge -> edge.cascade().parentColumns().stream())
                .anyMatch(name -> columns.stream().anyMatch(name::equalsIgnoreCase));
    }

    /** Whether a delete, which has no new row, or an update may set a cascade off. */
    boolean isSetOffBy(Row before, @Nullable Row after) {
        return byParent.get(before.schema().table()).stream()
                .map(Edge::cascade)
                .anyMatch(cascade -> after == null
                        ? cascade.onDelete() != Cascade.Action.NONE
                        : cascade.onUpdate() != Cascade.Action.NONE
                                && !cascade.parentColumns().stream()
                                        .allMatch(name -> isUnchanged(name, before, after)));
    }

    /** The tables that a cascade from this one may reach. */
    Set<TableName> below(TableName parent) {
        Set<TableName> found = new HashSet<>();
        for (Deque<TableName> next = new ArrayDeque<>(List.of(parent)); !next.isEmpty(); ) {
            byParent.get(next.remove()).stream()
                    .map(Edge::child)
                    .filter(found::add)
                    .forEach(next::add);
        }
        return found;
    }

    private static boolean isUnchanged(String name, Row before, Row after) {
        return before.schema()
                .find(name)
                .map(Column::name)
                .filter(column ->
                        !after.cell(column).isPresent() || after.cell(column).sameAs(before.cell(column)))
                .isPresent();
    }
}
