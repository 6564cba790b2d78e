package io.wakeline.cdc.extract.internal.copy;

import com.google.common.collect.Streams;
import io.wakeline.cdc.Column;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SchemaChange;
import io.wakeline.cdc.spi.TableSink;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Derives a sink's capabilities from the interfaces that it implements, and so which tables are refused and which
 * schema changes need a reload.
 */
public record Abilities(TableSink sink) {
    /** Returns the reason that the sink cannot keep this table, if any. */
    public Optional<String> refusal(TableSchema table, String instance) {
        if (sink instanceof TableSink.Matching) {
            return Optional.empty();
        } else if (table.keyless() || table.deferrableKey()) {
            return Optional.of("The sink of instance " + instance + " keeps rows by their keys, and " + table.table()
                    + (table.keyless() ? " has no key" : " has a key that two rows may share")
                    + ". Give it an ordinary primary key, or exclude it from the instance");
        }
        return sink instanceof TableSink.Patching || table.identity().isEmpty() || table.eventsOnly()
                ? Optional.empty()
                : Optional.of(needsWholeRows(table, instance));
    }

    static String needsWholeRows(TableSchema table, String instance) {
        return "The sink of instance " + instance
                + " needs whole rows, but the source may leave unchanged values out of the updates of "
                + table.table() + ". " + Remedies.wholeRows(table)
                + "\nIf the instance has stopped on that, then also run: "
                + Remedies.reloadFor(instance, List.of(table.table()));
    }

    /**
     * Whether the engine must track a table's current rows: to keep history or soft deletes, or because the sink cannot
     * find one member's rows.
     */
    boolean needsPresentRows(TableSchema table) {
        boolean findsMembers = sink instanceof TableSink.Relational
                || (sink instanceof TableSink.Bounded && sink instanceof TableSink.Altering);
        return table.placement().keepsRows() || (table.placement().isTagged() && !findsMembers && !table.eventsOnly());
    }

    /** Whether the key stays on its columns, which may be widened. */
    static boolean keepsKeyColumns(SchemaChange change) {
        List<Column> before = keyColumnsOf(change.before());
        List<Column> after = keyColumnsOf(change.after());
        return before.size() == after.size()
                && Streams.zip(
                                before.stream(),
                                after.stream(),
                                (old, now) -> old.id() == now.id() && old.type().widensTo(now.type()))
                        .allMatch(same -> same);
    }

    /** Whether the sink can apply the schema change and keep its existing rows. */
    boolean canFollow(SchemaChange change) {
        return !changesRows(change)
                || (sink instanceof TableSink.Altering altering
                        && keepsKey(change)
                        && keepsValues(change)
                        && altering.canAlter(change));
    }

    /** A new default, comment or replica identity leaves the rows as they are. */
    static boolean changesRows(SchemaChange change) {
        return !(change.backfill().isEmpty()
                && shapeOf(change.before()).equals(shapeOf(change.after()))
                && keepsKey(change));
    }

    private static List<List<Object>> shapeOf(TableSchema schema) {
        return schema.columns().stream()
                .filter(Column::sent)
                .map(column -> List.<Object>of(column.id(), column.name(), column.type()))
                .toList();
    }

    private static boolean keepsKey(SchemaChange change) {
        Function<TableSchema, List<List<Object>>> keyOf = schema -> keyColumnsOf(schema).stream()
                .map(column -> List.<Object>of(column.id(), column.type().kind()))
                .toList();
        return keyOf.apply(change.before()).equals(keyOf.apply(change.after()));
    }

    private static List<Column> keyColumnsOf(TableSchema schema) {
        return schema.keyless() ? List.of() : schema.keySchema().columns();
    }

    private static boolean keepsValues(SchemaChange change) {
        return change.after().columns().stream()
                .allMatch(now -> now.id() != Column.IN_DOUBT
                        && change.earlier(now).stream()
                                .allMatch(old -> old.type().widensTo(now.type()) && old.sent() == now.sent()));
    }
}
