package io.wakeline.cdc.extract.internal.merge;

import io.wakeline.cdc.Change;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.spi.SchemaChange;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Converts the entries of merged tables to one schema, for a consumer of events. That schema starts with the tables'
 * current columns, so it seldom changes and need not be stored.
 */
public final class MergedEvents {
    private final Supplier<Merges> present;
    private final Map<TableName, MergedTable> tables = new HashMap<>();

    /** Each source table's schema in its last entry. */
    private final Map<TableName, TableSchema> seen = new HashMap<>();

    public MergedEvents(Supplier<Merges> present) {
        this.present = present;
    }

    /**
     * Whether a member's notice changes the values of its rows in the merged table. No output format can express that
     * for only some rows. After a restart the previous schema is unknown, so any column that the table has ever lost
     * counts.
     */
    public boolean changesRows(TableNotice member, TableSchema logged) {
        TableSchema earlier = seen.get(logged.table());
        return member.kind() == TableNotice.Kind.SCHEMA
                && !logged.eventsOnly()
                && (member.fillsRows()
                        || (earlier == null ? !logged.formerNames().isEmpty() : losesNames(earlier, member.schema())));
    }

    /** Whether a column is dropped or renamed. */
    private static boolean losesNames(TableSchema earlier, TableSchema now) {
        SchemaChange change = new SchemaChange(earlier, Row.empty(now));
        return !change.dropped().isEmpty() || !change.renamed().isEmpty();
    }

    @SuppressWarnings("ReferenceEquality") // Joining again does no harm.
    public LogEntry convert(LogEntry entry) {
        TableSchema member = entry.schema();
        TableName source = member.placement().source();
        MergedTable table = tables.computeIfAbsent(
                member.table(), name -> present.get().tableOf(member).orElseGet(() -> new MergedTable(null)));
        if (table.member(source) != member) {
            // The tables' current schemas do not conflict, so this conflict is part of a migration that finishes later
            // in the log.
            table.conflictsWith(member)
                    .forEach(other -> table.leave(other.placement().source()));
            table.join(member);
            seen.put(source, member);
        }
        RowConversion conversion = table.conversionOf(source);
        if (entry instanceof Change change) {
            return change.operation() == Operation.TRUNCATE
                    ? deleteOfTagged(change, table.schema())
                    : conversion.convert(change);
        }
        TableNotice notice = conversion.convert((TableNotice) entry);
        // An events-only table is not reloaded instead, and its default must not be mistaken for that of the other
        // tables.
        return notice.fillsRows() && member.eventsOnly()
                ? new TableNotice(
                        notice.position(),
                        notice.committedAt(),
                        notice.kind(),
                        Row.empty(table.schema()),
                        notice.reason(),
                        notice.bounds(),
                        notice.span())
                : notice;
    }

    private static Change deleteOfTagged(Change truncate, TableSchema table) {
        Map<String, String> tags = truncate.schema().placement().tags();
        RowBuilder row = new RowBuilder(table);
        table.columns()
                .forEach(column ->
                        Optional.ofNullable(tags.get(column.name())).ifPresentOrElse(row::addText, row::addAbsent));
        return new Change(
                truncate.position(),
                truncate.committedAt(),
                Operation.DELETE,
                row.build(),
                Row.empty(table),
                truncate.stale(),
                truncate.source());
    }
}
