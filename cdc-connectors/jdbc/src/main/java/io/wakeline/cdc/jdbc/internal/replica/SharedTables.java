package io.wakeline.cdc.jdbc.internal.replica;

import com.google.common.collect.Maps;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.jdbc.internal.session.Session;
import io.wakeline.cdc.jdbc.internal.session.Target;
import io.wakeline.cdc.spi.ColumnUnion;
import io.wakeline.cdc.spi.PlannedTable;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The target tables that are merged or keep rows. Such a table is never made to match one instance's schema, since it may have
 * other pipelines' rows, or columns from before the instance lost its state. It gets the {@link ColumnUnion} of what it has and
 * what each instance writes. These entries of the {@link Ledger} start with a digest of the table's name:
 *
 * <pre>
 * DIGEST lock           held while the table is looked at or altered, and while its stage is made
 * DIGEST schema ID      the schema that one instance writes
 * DIGEST tags DIGEST    which instance writes the rows with these tags
 * </pre>
 */
final class SharedTables {
    /** A table's next schema, and whether it keeps its rows. */
    record Next(TableSchema schema, boolean keepsRows) {}

    private final Target target;
    private final Session session;
    private final Ledger ledger;
    private final SinkContext context;

    SharedTables(Target target, Session session, Ledger ledger, SinkContext context) {
        this.target = target;
        this.session = session;
        this.ledger = ledger;
        this.context = context;
    }

    /** Keeps other pipelines from altering a merged table until the next commit. */
    void lock(TableName name, TableSchema own) throws SQLException {
        ledger.lock(prefixOf(name) + "lock", TableSchema.builder(own.table()).build());
    }

    /**
     * Records the schema that the instance writes. {@code table} is the target table's schema, or null if new or
     * unknown.
     */
    Next join(TableName name, @Nullable TableSchema table, PlannedTable planned) throws SQLException {
        TableSchema own = planned.schema();
        boolean loads = planned.withLoad();
        Map<String, Ledger.Entry> all = schemasOf(name);
        Map<String, Ledger.Entry> ours = Maps.filterValues(all, ledger::isOurs);
        TableSchema earlier =
                ours.values().stream().map(Ledger.Entry::schema).findFirst().orElse(null);
        if (table != null && own.equals(earlier)) {
            return new Next(table, true);
        }
        List<TableSchema> others = new ArrayList<>();
        for (Map.Entry<String, Ledger.Entry> other : Maps.filterValues(
                        all, entry -> !ledger.isOurs(entry) && own.placement().isTagged())
                .entrySet()) {
            Optional<String> conflict = ColumnUnion.conflict(other.getValue().schema(), own);
            if (conflict.isEmpty()) {
                others.add(other.getValue().schema());
            } else if (loads && target.replaceExisting()) {
                ledger.delete(other.getKey());
            } else {
                throw new TableRefusedException(
                        "Instances " + other.getValue().consumer() + " and " + context.key() + " cannot both write "
                                + name + ": " + conflict.get()
                                + ". Make their source tables alike. If all have been changed in this way, set replaceExistingRows on this sink for one start, and then reload the table for the others");
            }
        }
        ColumnUnion union = new ColumnUnion(table, earlier, own, others);
        if (table != null && !union.keepsRows()) {
            forget(name);
        }
        // The key omits the consumer, since recovery reassigns the entry to a new one.
        ledger.save(
                ours.keySet().stream().findFirst().orElse(prefixOf(name) + "schema " + UUID.randomUUID()),
                ledger.entryFor(own));
        return new Next(union.schema(), union.keepsRows());
    }

    /** Refuses to replace a merged table with an untagged one while other instances write to it. */
    void requireNoOtherWriter(TableName name, TableName source) throws SQLException {
        for (Ledger.Entry other : schemasOf(name).values()) {
            if (!ledger.isOurs(other) && other.schema().placement().isTagged()) {
                throw new TableRefusedException(
                        "Table " + name + " of the target has tagged rows of " + other.consumer() + ", which a load of "
                                + source + " would replace. Give its map the same tag columns, or another table");
            }
        }
    }

    /** Forgets the writers of a table that was dropped or completely replaced. */
    void forget(TableName name) throws SQLException {
        for (String key : ledger.startingWith(prefixOf(name)).keySet()) {
            if (!key.endsWith("lock")) {
                ledger.delete(key);
            }
        }
    }

    /** Claims the rows with these tags for this instance. */
    void claim(TableSchema schema, Bounds tags) throws SQLException {
        TableName name = target.nameOf(schema.table());
        Optional<Ledger.Entry> holder = requireFree(name, tags);
        Ledger.Entry ours = ledger.entryFor(TableSchema.builder(schema.table()).build());
        if (holder.isEmpty()) {
            ledger.insertFirst(keyOf(name, tags), ours);
        } else if (!ledger.isOurs(holder.get())) {
            ledger.save(keyOf(name, tags), ours);
        }
    }

    /**
     * Throws unless this instance may write the rows with these tags. Returns the entry of their current writer, if
     * any.
     */
    Optional<Ledger.Entry> requireFree(TableName name, Bounds tags) throws SQLException {
        Optional<Ledger.Entry> holder = ledger.find(keyOf(name, tags));
        if (holder.isPresent() && !ledger.isOurs(holder.get()) && !target.replaceExisting()) {
            context.requireNoLostKey(List.of(holder.get().consumer()));
            throw new TableRefusedException("The rows of " + name + " with " + tags + " are written by "
                    + holder.get().consumer()
                    + ". Give each pipeline a tag of its own, or set replaceExistingRows if that instance is gone");
        } else if (holder.isEmpty() && !target.replaceExisting() && hasRows(name, tags)) {
            throw new TableRefusedException(
                    "Table " + name + " of the target has rows with " + tags
                            + " that this instance did not put there, and a load would replace them. Use another tag. If those rows may go, delete them or set replaceExistingRows");
        }
        return holder;
    }

    /** Releases the claim, unless rows with its tags remain in the table, as old versions in a history do. */
    void disclaim(TableName source, Bounds tags) throws SQLException {
        TableName name = target.nameOf(source);
        if (!hasRows(name, tags)) {
            ledger.delete(keyOf(name, tags));
        }
    }

    private boolean hasRows(TableName name, Bounds tags) throws SQLException {
        Optional<PartitionRows> rows = session.dialect
                .describe(session.connection(), name)
                .flatMap(table -> PartitionRows.of(tags, table, session.dialect));
        return rows.isPresent() && rows.get().exist(session);
    }

    private Map<String, Ledger.Entry> schemasOf(TableName name) throws SQLException {
        return ledger.startingWith(prefixOf(name) + "schema ");
    }

    private String keyOf(TableName name, Bounds tags) {
        return prefixOf(name) + "tags "
                + Stages.digest(tags.conditions().stream()
                        .map(tag -> tag.toString().length() + ":" + tag)
                        .toList()
                        .toString());
    }

    private String prefixOf(TableName name) {
        return Stages.digest(session.dialect.quote(name)) + " ";
    }
}
