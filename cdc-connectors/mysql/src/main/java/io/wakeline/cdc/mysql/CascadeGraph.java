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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The graph of cascading foreign keys, from parent tables to their children. */
final class CascadeGraph {
    record Edge(TableName child, Cascade cascade) {}

    private final SetMultimap<TableName, Edge> byParent = HashMultimap.create();
    private final Set<TableName> referByText = new HashSet<>();
    private final Map<Edge, List<Edge>> byText = new HashMap<>();

    CascadeGraph(Stream<TableSpec> tables) {
        tables.forEach(table -> {
            table.cascades().forEach(cascade -> byParent.put(cascade.parent(), new Edge(table.name(), cascade)));
            if (TextReferences.columnsOf(table).length > 0) {
                referByText.add(table.name());
            }
        });
    }

    boolean isParent(TableName table) {
        return byParent.containsKey(table);
    }

    /** Whether a cascading foreign key references one of these columns of the parent. */
    boolean refersTo(TableName parent, Collection<String> columns) {
        return byParent.get(parent).stream()
                .flatMap(edge -> edge.cascade().parentColumns().stream())
                .anyMatch(name -> columns.stream().anyMatch(name::equalsIgnoreCase));
    }

    /** Whether an update, or a delete ({@code after} is null), may trigger a cascade. */
    boolean isTriggeredBy(Row before, @Nullable Row after) {
        return triggeredBy(before, after).findAny().isPresent();
    }

    /** The foreign keys that reference this row's table and act on this delete or update. */
    Stream<Edge> triggeredBy(Row before, @Nullable Row after) {
        return byParent.get(before.schema().table()).stream()
                .filter(edge -> after == null
                        ? edge.cascade().onDelete() != Cascade.Action.NONE
                        : edge.cascade().onUpdate() != Cascade.Action.NONE
                                && !edge.cascade().parentColumns().stream()
                                        .allMatch(name -> isUnchanged(name, before, after)));
    }

    /** The ON DELETE CASCADE foreign keys that reference this table. */
    Stream<Cascade> deletingFrom(TableName parent) {
        return byParent.get(parent).stream().filter(CascadeGraph::deletes).map(Edge::cascade);
    }

    /** The tables that a cascade from this table may reach. */
    Set<TableName> below(TableName parent) {
        return childrenOf(edgesBelow(parent, edge -> true));
    }

    /** The tables in which a delete from this table may delete rows. */
    Set<TableName> deletedWith(TableName parent) {
        return childrenOf(edgesBelow(parent, CascadeGraph::deletes));
    }

    /**
     * This foreign key and those that its cascade may continue through, limited to child tables that reference any
     * parent by text.
     */
    List<Edge> byText(Edge first) {
        return byText.computeIfAbsent(
                first,
                unused -> Stream.concat(Stream.of(first), edgesBelow(first.child(), edge -> true).stream())
                        .filter(edge -> referByText.contains(edge.child()))
                        .toList());
    }

    private Set<Edge> edgesBelow(TableName parent, Predicate<Edge> kind) {
        Set<Edge> found = new HashSet<>();
        for (Deque<TableName> next = new ArrayDeque<>(List.of(parent)); !next.isEmpty(); ) {
            byParent.get(next.remove()).stream()
                    .filter(kind)
                    .filter(found::add)
                    .forEach(edge -> next.add(edge.child()));
        }
        return found;
    }

    private static Set<TableName> childrenOf(Set<Edge> edges) {
        return edges.stream().map(Edge::child).collect(Collectors.toSet());
    }

    private static boolean deletes(Edge edge) {
        return edge.cascade().onDelete() == Cascade.Action.FOLLOW;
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
