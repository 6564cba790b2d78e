package io.wakeline.cdc.postgres;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.TableName;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Compares the log's definition of a table with the catalog's, and reports whether rows may have changed without being
 * logged. Any change that passes these checks can be logged exactly: a column renamed, dropped, widened, or added with
 * a constant default.
 */
final class ReloadReasons {

    private ReloadReasons() {}

    /** Why the whole table has to be reloaded, if it does. {@code keptRows} says whether a rewrite kept every value. */
    static Optional<String> ofTable(TableShape known, CatalogTable table, BooleanSupplier keptRows) {
        TableShape now = table.shape();
        if (known.oid() != now.oid()) {
            return Optional.of("it was replaced by another table");
        }
        if (!known.membership().equals(now.membership())) {
            return Optional.of("it was taken out of the publication, or the publication was changed");
        }
        if (known.keyOid() != now.keyOid()
                || !known.key().equals(now.key())
                || known.deferrableKey() != now.deferrableKey()) {
            return Optional.of("its primary key has changed");
        }
        // A table that is not published by name can be made unlogged and logged again, which looks like any rewrite.
        if (known.filenode() != now.filenode() && !table.access().listed()) {
            return Optional.of("it was rewritten, and may have been unlogged meanwhile");
        }
        return columns(known, table, keptRows);
    }

    /**
     * Why the rows within each partition's bounds have to be reloaded. {@code isEmpty} says whether a partition was
     * found empty.
     */
    static Map<Bounds, String> ofPartitions(
            TableShape known, CatalogTable table, LongPredicate isEmpty, Predicate<TableName> keepsDroppedPartitions) {
        Map<Long, TableShape.Partition> present = table.shape().partitions();
        Map<Bounds, String> reasons = new LinkedHashMap<>();
        known.partitions().forEach((oid, before) -> {
            TableShape.Partition now = present.get(oid);
            if (now == null
                    ? !keepsDroppedPartitions.test(known.name())
                    : !now.token().equals(before.token())) {
                reasons.put(before.bounds(), "a partition was dropped, detached, truncated or rewritten");
                reasons.put(
                        now == null ? before.bounds() : now.bounds(),
                        "a partition was dropped, detached, truncated or rewritten");
            }
        });
        if (reasons.size() > 1
                && known.partitions().values().stream()
                        .allMatch(partition -> reasons.containsKey(partition.bounds()))) {
            return Map.of(Bounds.ALL, "all of its partitions were dropped, detached, truncated or rewritten");
        }
        attached(known, table).stream()
                .filter(partition -> !isEmpty.test(partition.oid()))
                .forEach(partition -> reasons.put(
                        requireNonNull(present.get(partition.oid())).bounds(), attachment(partition.name())));
        return reasons;
    }

    static String attachment(TableName partition) {
        return "partition " + partition + " was attached, perhaps with rows";
    }

    /** The new partitions that were not created as such, and so may have come with rows that the stream never sent. */
    static List<CatalogTable.Partition> attached(TableShape known, CatalogTable table) {
        return table.partitions().stream()
                .filter(partition -> partition.leaf() && !known.partitions().containsKey(partition.oid()))
                .filter(partition -> !(partition.bornEmpty()
                        && table.partitions().stream()
                                .allMatch(other -> other.leaf()
                                        || other.bornEmpty()
                                        || known.partitions().containsKey(other.oid()))))
                .toList();
    }

    private static Optional<String> columns(TableShape known, CatalogTable table, BooleanSupplier keptRows) {
        TableShape now = table.shape();
        boolean rewritten = known.filenode() != now.filenode()
                || known.partitions().entrySet().stream()
                        .anyMatch(before -> Optional.ofNullable(now.partitions().get(before.getKey()))
                                .filter(partition -> !partition
                                        .token()
                                        .equals(before.getValue().token()))
                                .isPresent());
        BooleanSupplier ofRewrite =
                Suppliers.memoize(() -> !rewritten || (!now.partitioned() && keptRows.getAsBoolean()))::get;
        for (Attribute column : now.columns()) {
            Attribute before = known.column(column.number()).orElse(null);
            Optional<String> doubt =
                    before == null ? added(column, known, table, rewritten) : kept(before, column, table, ofRewrite);
            if (before != null
                    && known.column(column.name())
                            .filter(other -> other.number() != column.number())
                            .isPresent()) {
                return Optional.of("column " + before.name() + " took the name of another, " + column.name());
            } else if (doubt.isPresent()) {
                return doubt.map(finding -> "column " + column.name() + " " + finding);
            }
        }
        // A dropped column's catalog row no longer shows whether the rewrite changed it, and old rows are found by it.
        if (rewritten
                && known.columns().stream()
                        .anyMatch(column -> now.column(column.number()).isEmpty())) {
            return Optional.of("a column was dropped, and the table rewritten");
        }
        boolean cameAndWent = IntStream.rangeClosed(known.lastNumber() + 1, now.lastNumber())
                .anyMatch(number -> now.column(number).isEmpty());
        return cameAndWent ? Optional.of("a column was added and dropped again") : Optional.empty();
    }

    private static Optional<String> added(Attribute column, TableShape known, CatalogTable table, boolean rewritten) {
        if (rewritten
                || column.expression() != null
                || Optional.empty().equals(table.backfills().get(column.number()))) {
            return Optional.of("was added with values that the catalog does not show");
        }
        // The stream identifies columns only by name, so it cannot show when one column replaced another.
        return known.columns().stream()
                .filter(old -> old.type().kind() == column.type().kind()
                        && table.shape().column(old.number()).isEmpty())
                .findFirst()
                .map(old -> "may have replaced " + old.name());
    }

    private static Optional<String> kept(
            Attribute before, Attribute now, CatalogTable table, BooleanSupplier keptRows) {
        // VACUUM FULL and TRUNCATE change a column's catalog row only to clear a fast default. ALTER TYPE always
        // changes it, and also recreates the default.
        boolean onlyCleared =
                before.fastDefault() && before.defaultOid() != 0 && before.defaultOid() == now.defaultOid();
        if (before.version() != now.version() && !onlyCleared && !keptRows.getAsBoolean()) {
            return Optional.of("was altered, and the table rewritten");
        }
        // A target that computes a generated column from an enum has its own copy of the labels.
        boolean onlyNewLabels = before.ordering().labels().isEmpty()
                && Optional.ofNullable(table.enums().get(now.number()))
                        .filter(labels -> !now.hasDigestOf(before) && labels.grewFrom(before.typeDigest()))
                        .isPresent();
        if (!before.widensTo(now) || !(now.hasDigestOf(before) || onlyNewLabels)) {
            return Optional.of("has another type, or an enum or composite in its type was altered");
        }
        boolean generationChanged = (before.expression() == null) != (now.expression() == null)
                || before.sent() != now.sent()
                || (now.expression() != null && before.defaultOid() != now.defaultOid());
        return generationChanged ? Optional.of("is generated differently") : Optional.empty();
    }
}
