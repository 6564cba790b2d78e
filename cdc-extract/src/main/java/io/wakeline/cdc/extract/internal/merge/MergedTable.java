package io.wakeline.cdc.extract.internal.merge;

import static java.util.Objects.requireNonNull;

import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.ColumnUnion;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A merged table and its members, the source tables whose rows it holds. Each member is represented by its mapped
 * schema.
 */
public final class MergedTable {
    private final Map<TableName, TableSchema> members = new HashMap<>();

    /** Thousands of tenants have only a few shapes, so a new schema is compared with one member of each. */
    private final Map<List<Object>, Map<TableName, TableSchema>> byShape = new HashMap<>();

    private final Map<TableName, RowConversion> conversions = new HashMap<>();
    private @Nullable TableSchema schema;

    /** The schema is null for a new table. */
    public MergedTable(@Nullable TableSchema schema) {
        this.schema = schema;
    }

    /** Explains why these two members cannot be merged. */
    public static String conflict(TableSchema one, TableSchema other) {
        return "Tables " + one.placement().source() + " and "
                + other.placement().source() + " cannot both go into " + one.table() + ": "
                + ColumnUnion.conflict(one, other).orElseThrow()
                + ". Make their definitions match at the source, give one of them another map, or name a column that differs in the map's "
                + Remedies.either("'text'", "asText(...)");
    }

    public TableSchema schema() {
        return requireNonNull(schema, "The table has had no member");
    }

    public @Nullable TableSchema member(TableName source) {
        return members.get(source);
    }

    /** The other members that cannot stay if this one joins. */
    public List<TableSchema> conflictsWith(TableSchema member) {
        return byShape.values().stream()
                .filter(alike -> ColumnUnion.conflict(
                                member, alike.values().iterator().next())
                        .isPresent())
                .flatMap(alike -> alike.values().stream())
                .filter(other -> !sourceOf(other).equals(sourceOf(member)))
                .toList();
    }

    /** Returns the columns that the table would have after {@link #join}. */
    public ColumnUnion with(TableSchema member) {
        return new ColumnUnion(
                schema,
                members.get(sourceOf(member)),
                member,
                byShape.values().stream()
                        .flatMap(alike -> alike.values().stream()
                                .filter(other -> !sourceOf(other).equals(sourceOf(member)))
                                .limit(1))
                        .toList());
    }

    /**
     * Adds a member or updates its schema, which must not conflict with another member's. Returns whether the merged
     * schema changed.
     */
    public boolean join(TableSchema member) {
        TableSchema next = with(member).schema();
        restore(member);
        if (next.equals(schema)) {
            return false;
        }
        schema = next;
        conversions.clear();
        return true;
    }

    /** Adds a member that the table's schema accounts for already. */
    public void restore(TableSchema member) {
        leave(sourceOf(member));
        members.put(sourceOf(member), member);
        byShape.computeIfAbsent(shapeOf(member), any -> new LinkedHashMap<>()).put(sourceOf(member), member);
    }

    /** Removes a member. Its columns stay until the next {@link #join}. */
    public void leave(TableName source) {
        TableSchema member = members.remove(source);
        if (member != null) {
            conversions.remove(source);
            Map<TableName, TableSchema> alike = requireNonNull(byShape.get(shapeOf(member)));
            alike.remove(source);
            if (alike.isEmpty()) {
                byShape.remove(shapeOf(member));
            }
        }
    }

    public RowConversion conversionOf(TableName source) {
        RowConversion known = conversions.get(source);
        if (known == null) {
            known = RowConversion.byName(requireNonNull(members.get(source)), schema());
            conversions.put(source, known);
        }
        return known;
    }

    private static TableName sourceOf(TableSchema member) {
        return member.placement().source();
    }

    private static List<Object> shapeOf(TableSchema member) {
        return List.of(
                member.columns().stream()
                        .map(column -> List.of(column.name(), column.type()))
                        .toList(),
                member.key(),
                member.identity(),
                member.deferrableKey(),
                List.copyOf(member.placement().tags().keySet()));
    }
}
