package io.wakeline.cdc.extract.internal.publish;

import io.wakeline.cdc.Cell;
import io.wakeline.cdc.Change;
import io.wakeline.cdc.Operation;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.Row;
import io.wakeline.cdc.RowBuilder;
import io.wakeline.cdc.RowMismatchException;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.extract.internal.read.Needs;
import io.wakeline.cdc.spi.TableRefusedException;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An instance's filters and transforms, in the order in which they were added. If the sink keeps a copy, a hook that
 * would corrupt the copy is refused.
 */
public record Hooks(List<Hook> hooks) {
    /** One filter or transform. */
    public sealed interface Hook {}

    /** See {@code Publisher.Builder.filter}. */
    public record Filter(Predicate<Change> passes) implements Hook {}

    /** See {@code Publisher.Builder.transform}. */
    public record Transform(UnaryOperator<Change> replace) implements Hook {}

    /** Whether the consumer's data stays correct if it applies this notice, which the hooks never see. */
    boolean canBypass(TableNotice notice, Needs.Kind consumer) {
        boolean setsValues = consumer.keepsCopy()
                && !notice.backfill().isEmpty()
                && !notice.schema().eventsOnly();
        // A transform may change the values that the notice's bounds refer to.
        return hooks.stream()
                .noneMatch(
                        hook -> setsValues || (hook instanceof Transform && notice.kind() != TableNotice.Kind.SCHEMA));
    }

    /** Returns null if the change is filtered out. */
    @Nullable
    Change apply(Change change, Needs.Kind consumer, String instance) {
        Change result = change;
        for (int index = 0; index < hooks.size() && result != null; index++) {
            if (hooks.get(index) instanceof Filter filter) {
                result = consumer.keepsCopy() && !result.schema().eventsOnly()
                        ? forCopy(filter.passes(), result, instance)
                        : filter.passes().test(result) ? result : null;
            } else {
                result = ((Transform) hooks.get(index)).replace().apply(result);
                if (consumer.keepsCopy() && result != null && !result.schema().equals(change.schema())) {
                    throw new TableRefusedException(
                            "A transform of instance " + instance + " changes the name or the columns of "
                                    + change.table()
                                    + ", but transforms do not apply to the table's load and schema notices. Do that in a map, as with ExtractionMap.of(...).into(...) or rename(...)");
                }
            }
        }
        return result;
    }

    /** A copy contains a row if the filter accepts its insert. A truncate has no row to test. */
    private static @Nullable Change forCopy(Predicate<Change> passes, Change change, String instance) {
        if (change.operation() == Operation.TRUNCATE || change.deletesTaggedRows()) {
            return change;
        }
        Predicate<Row> isCopied = row -> passes.test(new Change(
                change.position(),
                change.committedAt(),
                Operation.INSERT,
                Row.empty(row.schema()),
                row,
                change.stale(),
                change.source()));
        boolean sendsOldRows = change.schema().identity().isEmpty();
        try {
            Change seen = change.operation() == Operation.UPDATE ? change.crossing(isCopied) : change;
            boolean crosses = seen != null && seen.operation() != change.operation();
            Change result = seen != null && (crosses || passes.test(seen)) ? seen : null;
            if (sendsOldRows
                    || result == null
                    || result.after().isEmpty()
                    || (isCopied.test(identityOf(result.after()))
                            && (!crosses || result.after().isWhole()))) {
                return result;
            }
        } catch (RowMismatchException unread) {
            if (sendsOldRows || !readsOnlyColumnsOf(change, isCopied)) {
                throw unread;
            }
        }
        throw new TableRefusedException("A filter of instance " + instance + " reads columns of " + change.table()
                + " that the source does not send of old rows, so a row that stops matching would stay in the copy. "
                + Remedies.wholeRows(change.schema())
                + "\nThen run: " + Remedies.reloadFor(instance, List.of(change.table())));
    }

    /** False if the filter fails on a whole row too, as on a column that does not exist. */
    private static boolean readsOnlyColumnsOf(Change change, Predicate<Row> isCopied) {
        try {
            boolean unused = change.after().isWhole() && isCopied.test(change.after());
            return true;
        } catch (RowMismatchException own) {
            return false;
        }
    }

    /** Returns the columns that the source would send if this were the old row of a change. */
    private static Row identityOf(Row row) {
        RowBuilder old = new RowBuilder(row.schema());
        for (Cell cell : row) {
            if (row.schema().identity().contains(cell.column().name())) {
                old.addCell(cell);
            } else {
                old.addAbsent();
            }
        }
        return old.build();
    }
}
