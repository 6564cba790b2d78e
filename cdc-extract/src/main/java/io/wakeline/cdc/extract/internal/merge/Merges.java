package io.wakeline.cdc.extract.internal.merge;

import static java.util.Objects.requireNonNullElse;

import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks whether tables that are mapped to the same name can be merged. */
public final class Merges {
    private final Map<TableName, MergedTable> tables = new HashMap<>();
    private final Map<List<Object>, TableSchema> places = new HashMap<>();
    private final Map<TableName, TableSchema> firstByName = new HashMap<>();
    private final Map<TableName, String> problems = new LinkedHashMap<>();

    public Merges(Collection<TableSchema> delivered) {
        delivered.forEach(this::add);
    }

    /** Returns at most one problem per merged table. */
    public List<String> problems() {
        return List.copyOf(problems.values());
    }

    /** The table that a member is merged into, with all members that fit. Empty for a table that is copied as it is. */
    public Optional<MergedTable> tableOf(TableSchema member) {
        return Optional.ofNullable(tables.get(member.table()));
    }

    private void add(TableSchema member) {
        Placement placement = member.placement();
        TableSchema first = requireNonNullElse(firstByName.putIfAbsent(member.table(), member), member);
        TableSchema same = places.putIfAbsent(List.of(member.table(), placement.tags()), member);
        if (same != null || placement.isTagged() != first.placement().isTagged()) {
            problems.putIfAbsent(
                    member.table(),
                    both(same != null ? same : first, member) + ", and no tag tells their rows apart. Give their map "
                            + Remedies.either("tag: {source: $schema.$table}", ".tag(\"source\", \"$schema.$table\")"));
        } else if (placement.softDeletes() != first.placement().softDeletes()
                || placement.history() != first.placement().history()) {
            problems.putIfAbsent(
                    member.table(), both(first, member) + ", and their maps differ in history or softDeletes");
        } else if (!placement.isPlain()) {
            MergedTable table = tables.computeIfAbsent(member.table(), name -> new MergedTable(null));
            table.conflictsWith(member).stream()
                    .findFirst()
                    .ifPresentOrElse(
                            other -> problems.putIfAbsent(member.table(), MergedTable.conflict(other, member)),
                            () -> table.join(member));
        }
    }

    private static String both(TableSchema one, TableSchema other) {
        return "Tables " + one.placement().source() + " and "
                + other.placement().source() + " both go into " + one.table();
    }
}
