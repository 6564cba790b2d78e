package io.wakeline.cdc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.ColumnType;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableSchema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the next schema of a target table that holds more than the current rows of one source table: a merged table,
 * or a table that keeps history or deleted rows. The source tables that feed it are its members. The target has the
 * columns of all members, matched by name, each with the widest of the members' types.
 *
 * <p>A column is dropped once no member has it, unless the table keeps history. If a column's new type cannot hold the
 * values of the retained rows, those values stay in a separate column, such as {@code total_was_1}.
 */
public final class ColumnUnion {
    private static final Pattern SET_ASIDE = Pattern.compile("_was_\\d+$");

    private final @Nullable TableSchema before;
    private final TableSchema member;
    private final Collection<TableSchema> others;

    /** The names of the columns that other members have. */
    private final Set<String> shared;

    /** Maps each target column that the member still uses to the member's matching column. */
    private final Map<Column, Column> successors = new HashMap<>();

    /**
     * @param table the target table's current schema; null if the table is new
     * @param earlier the member's previous schema; null if the member is new
     * @param member the member's new schema
     * @param others the other members, none of which may {@linkplain #conflict conflict} with this one
     */
    public ColumnUnion(
            @Nullable TableSchema table,
            @Nullable TableSchema earlier,
            TableSchema member,
            Collection<TableSchema> others) {
        this.before = table;
        this.member = member;
        this.others = others;
        this.shared = others.stream()
                .flatMap(other -> other.columns().stream())
                .map(Column::name)
                .collect(Collectors.toSet());
        if (table != null && !table.placement().isPlain()) {
            findSuccessors(table, earlier);
        }
    }

    /**
     * Returns the reason why two source tables cannot be merged, worded to go inside an error message, or empty if they
     * can be.
     */
    public static Optional<String> conflict(TableSchema one, TableSchema other) {
        if (!List.copyOf(one.placement().tags().keySet())
                .equals(List.copyOf(other.placement().tags().keySet()))) {
            return Optional.of(
                    "their tags have the columns " + one.placement().tags().keySet() + " and "
                            + other.placement().tags().keySet());
        } else if (!keyOf(one, UnaryOperator.identity()).equals(keyOf(other, UnaryOperator.identity()))) {
            return Optional.of("their keys differ: " + one.key() + " and " + other.key());
        }
        return one.columns().stream()
                .flatMap(column -> named(other, column.name()).filter(same -> !areCompatible(column, same)).stream()
                        .map(same -> "column " + column.name() + " is " + column.type() + " in the first and "
                                + same.type() + " in the second"))
                .findFirst();
    }

    /**
     * Throws a {@link TableRefusedException} if recreating the table with the schema {@code next} would erase its
     * history or its soft-deleted rows.
     */
    public static void requireReplaceable(TableSchema table, TableSchema next) {
        if (table.placement().history()
                || (table.placement().softDeletes() && next.placement().keepsRows())) {
            throw new TableRefusedException("Table " + table.table() + " keeps "
                    + (table.placement().history() ? "history" : "deleted rows")
                    + " under the key " + table.key()
                    + (next.placement().history() == table.placement().history()
                            ? ", and now has another key"
                            : ", and its map has switched history on or off")
                    + ". A new load would erase what it has kept. Undo that, or map "
                    + next.placement().source() + " into another table with " + Remedies.either("'into'", "into(...)"));
        }
    }

    /** Returns whether the table keeps its rows: false if it is new, or must be recreated because its key changes. */
    public boolean keepsRows() {
        Map<String, String> names = successors.entrySet().stream()
                .collect(Collectors.toMap(
                        entry -> entry.getKey().name(),
                        entry -> entry.getValue().name()));
        return before != null
                && !before.placement().isPlain()
                && keyOf(before, name -> names.getOrDefault(name, "")).equals(keyOf(member, UnaryOperator.identity()));
    }

    /**
     * Returns the target table's schema after the member's schema change. Throws as {@link #requireReplaceable} does.
     */
    public TableSchema schema() {
        TableSchema kept = keepsRows() ? before : null;
        if (kept == null && before != null) {
            requireReplaceable(before, member);
        }
        List<Column> old = kept == null ? List.of() : kept.columns();
        List<TableSchema.FormerName> formerNames = new ArrayList<>(kept == null ? List.of() : kept.formerNames());
        Map<String, Column> columns = new LinkedHashMap<>();
        for (Column column : old) {
            Optional<Column> next = successorOf(column, old);
            next.ifPresent(stays -> columns.put(stays.name(), stays));
            if (next.filter(stays -> stays.name().equals(column.name())).isEmpty()) {
                formerNames.add(new TableSchema.FormerName(column.id(), column.name()));
            }
        }
        Set<Integer> ids = old.stream().map(Column::id).collect(Collectors.toCollection(HashSet::new));
        for (Column column : member.columns()) {
            columns.computeIfAbsent(
                    column.name(),
                    name -> new Column(freshId(column, ids), name, column.type(), column.nullable(), null));
        }
        return build(List.copyOf(columns.values()), formerNames);
    }

    private void findSuccessors(TableSchema table, @Nullable TableSchema earlier) {
        Set<String> vacated = new HashSet<>();
        for (Column old : earlier == null ? List.<Column>of() : earlier.columns()) {
            Optional<Column> now = member.columns().stream()
                    .filter(column -> column.id() == old.id())
                    .findFirst();
            if (member.formerNames().contains(new TableSchema.FormerName(old.id(), old.name()))
                    && now.filter(column -> column.name().equals(old.name())).isEmpty()
                    && !shared.contains(old.name())) {
                vacated.add(old.name());
                now.ifPresent(renamed -> inherit(named(table, old.name()), renamed));
            }
        }
        Set<Column> renamed = Set.copyOf(successors.values());
        // A new column must not inherit the historical values of a dropped column of the same name.
        boolean mayAdopt = earlier == null || member.placement().isTagged();
        member.columns().stream()
                .filter(column -> !vacated.contains(column.name()) && !renamed.contains(column))
                .filter(column -> mayAdopt
                        || named(requireNonNull(earlier), column.name()).isPresent())
                .forEach(column -> inherit(named(table, column.name()), column));
    }

    private void inherit(Optional<Column> inTable, Column column) {
        inTable.filter(old -> areCompatible(old, column)).ifPresent(old -> successors.put(old, column));
    }

    /** Returns the column as it is in the next schema, or empty if it is dropped. */
    private Optional<Column> successorOf(Column column, List<Column> all) {
        Column successor = successors.get(column);
        Optional<Column> replacement = named(member, column.name());
        if (successor != null) {
            ColumnType type = successor.type().widensTo(column.type()) ? column.type() : successor.type();
            return Optional.of(new Column(column.id(), successor.name(), type, column.nullable(), null));
        } else if (shared.contains(column.name()) && replacement.isEmpty()) {
            return Optional.of(column);
        } else if (isWithheld(column)
                || replacement.filter(masked -> masked.type().isMasked()).isPresent()) {
            return Optional.empty();
        } else if (replacement.isEmpty()) {
            return Optional.of(column)
                    .filter(stays -> member.placement().history()
                            || member.eventsOnly()
                            || (member.placement().softDeletes()
                                    && SET_ASIDE.matcher(column.name()).find()));
        } else if (!member.placement().keepsRows() && !member.eventsOnly()) {
            return Optional.empty();
        }
        String aside = IntStream.iterate(1, number -> number + 1)
                .mapToObj(number -> column.name() + "_was_" + number)
                .filter(name -> all.stream().noneMatch(other -> other.name().equals(name))
                        && successors.values().stream()
                                .noneMatch(other -> other.name().equals(name)))
                .findFirst()
                .orElseThrow();
        return Optional.of(new Column(column.id(), aside, column.type(), true, null));
    }

    private boolean isWithheld(Column column) {
        return member.placement().withheld().stream()
                .anyMatch(SET_ASIDE.matcher(column.name()).replaceFirst("")::equalsIgnoreCase);
    }

    /**
     * The members of a merged table number their columns differently, so there the id is a hash of the name, which is
     * stable across restarts.
     */
    private int freshId(Column column, Set<Integer> taken) {
        int id = column.id();
        boolean usable = !member.placement().isTagged() || column.derived();
        for (int attempt = 0; !usable || !taken.add(id); attempt++, usable = true) {
            int hash = 1000
                    + (Hashing.murmur3_32_fixed(attempt)
                                    .hashString(column.name(), UTF_8)
                                    .asInt()
                            >>> 2);
            id = column.derived() ? -hash : hash;
        }
        return id;
    }

    private TableSchema build(List<Column> columns, List<TableSchema.FormerName> formerNames) {
        Placement own = member.placement();
        boolean whole = own.keepsRows()
                || Stream.concat(Stream.of(member), others.stream())
                        .allMatch(each -> each.identity().isEmpty());
        TableSchema.Builder schema = TableSchema.builder(member.table())
                .placed(
                        member.table(),
                        new Placement(
                                member.table(),
                                Maps.transformValues(own.tags(), value -> ""),
                                own.softDeletes(),
                                own.history(),
                                List.of(),
                                own.withheld()))
                .columns(columns)
                .key(member.key())
                .identity(whole ? List.of() : namesOf(member.keySchema()), "")
                .formerNames(formerNames);
        if (member.deferrableKey()) {
            schema.deferrableKey();
        }
        return (member.eventsOnly() ? schema.eventsOnly() : schema).build();
    }

    private static List<Object> keyOf(TableSchema schema, UnaryOperator<String> renamed) {
        return List.of(
                schema.key().stream().map(renamed).toList(),
                schema.keyless()
                        ? List.of()
                        : namesOf(schema.keySchema()).stream().map(renamed).toList(),
                schema.deferrableKey());
    }

    private static List<String> namesOf(TableSchema schema) {
        return schema.columns().stream().map(Column::name).toList();
    }

    private static Optional<Column> named(TableSchema schema, String name) {
        return schema.find(name).filter(column -> column.name().equals(name));
    }

    private static boolean areCompatible(Column one, Column other) {
        return one.type().widensTo(other.type()) || other.type().widensTo(one.type());
    }
}
