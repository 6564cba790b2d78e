package io.wakeline.cdc.extract.internal.copy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.wakeline.cdc.LogEntry;
import io.wakeline.cdc.Placement;
import io.wakeline.cdc.Remedies;
import io.wakeline.cdc.TableName;
import io.wakeline.cdc.TableNotice;
import io.wakeline.cdc.TableSchema;
import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.extract.internal.merge.RowConversion;
import io.wakeline.cdc.spi.RowSelection;
import io.wakeline.cdc.spi.RowStoreProvider;
import io.wakeline.cdc.spi.SinkContext;
import io.wakeline.cdc.spi.TableRefusedException;
import io.wakeline.cdc.spi.TableSink;
import java.io.Closeable;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds the {@link Versions} of each source table whose current rows are kept in the row store, for as long as the sink is open.
 * The row store is opened only when a table first needs it.
 */
final class TrackedRows implements Closeable {
    private static final Supplier<Optional<RowStoreProvider>> PROVIDER =
            Suppliers.memoize(() -> ServiceLoader.load(RowStoreProvider.class).findFirst());

    private final Copies copies;
    private final TableSink sink;
    private final SinkContext context;
    private final RecordedMembers members;
    private final Map<TableName, Versions> versions = new HashMap<>();
    private @Nullable PresentRows rows;

    TrackedRows(TableSink sink, SinkContext context, Copies copies, RecordedMembers members) {
        this.sink = sink;
        this.context = context;
        this.copies = copies;
        this.members = members;
    }

    /** Returns a refusal if this member needs a row store for this sink, and none is on the class path. */
    static Optional<String> refusal(TableSink sink, TableSchema member) {
        return new Abilities(sink).needsPresentRows(member) && PROVIDER.get().isEmpty()
                ? Optional.of("The map of " + member.placement().source()
                        + " needs a row store for this sink. Add io.wakeline:cdc-rowstore to the class path")
                : Optional.empty();
    }

    /**
     * Starts tracking a member with no rows, unless it is already tracked. Its current rows in the target are unknown,
     * so they are deleted or closed before a load.
     */
    void begin(LogEntry entry, boolean isNew) throws IOException {
        TableSchema member = entry.schema();
        Placement placement = member.placement();
        PresentRows present = rows(member);
        if (present.find(placement.source()) != null) {
            return;
        }
        boolean loads = entry instanceof TableNotice notice && notice.kind() == TableNotice.Kind.LOADING;
        if (!isNew && !(loads && sink instanceof TableSink.Bounded)) {
            throw new WakelineException(
                    "The folder of instance " + context.instance() + " no longer has the rows of " + placement.source()
                            + " that the target has, as after a restore of either. "
                            + (sink instanceof TableSink.Bounded
                                    ? "To have it loaded again, run: "
                                            + Remedies.reloadFor(context.instance(), List.of(placement.source()))
                                    : "Map it into another table, or start the sink afresh"));
        } else if (loads && sink instanceof TableSink.Bounded) {
            TableSchema table = members.tableOf(member).schema();
            Instant now = present.timeOf(entry);
            copies.update(
                    entry,
                    placement.taggedIn(table),
                    RowSelection.exactly(placement.presentIn(table)),
                    Admissions.cells(
                            table,
                            column -> column.name().equals(placement.history() ? Placement.TO : Placement.DELETED)
                                    && placement.keepsRows(),
                            now));
        }
        present.create(placement.source());
    }

    /** Returns the versions of a source table, which must already have an entry in the row store. */
    Versions of(TableSchema member) throws IOException {
        TableName source = member.placement().source();
        RowConversion conversion = members.tableOf(member).conversionOf(source);
        Versions known = versions.get(source);
        if (known == null || !known.uses(conversion)) {
            known = new Versions(
                    rows(member), requireNonNull(rows(member).find(source)), member, conversion, copies::write);
            versions.put(source, known);
        }
        return known;
    }

    /** Deletes or closes the rows of a member that has left its table. */
    void endAll(TableSchema member, LogEntry cause) throws IOException {
        PresentRows.Table table = rows(member).find(member.placement().source());
        versions.remove(member.placement().source());
        if (table != null) {
            Versions left = new Versions(
                    rows(member),
                    table,
                    member,
                    RowConversion.byName(member, members.tableOf(member).schema()),
                    copies::write);
            left.giveUpLoad();
            left.truncate(cause);
        }
    }

    boolean has(TableSchema member) throws IOException {
        return rows(member).find(member.placement().source()) != null;
    }

    void forget(TableSchema member) throws IOException {
        versions.remove(member.placement().source());
        rows(member).drop(member.placement().source(), members.tableOf(member).schema());
    }

    void beforeCommit() throws IOException {
        if (rows != null) {
            members.token(rows.prepare());
        }
    }

    void afterCommit() throws IOException {
        if (rows != null) {
            rows.commit();
        }
    }

    @Override
    public void close() throws IOException {
        if (rows != null) {
            rows.close();
        }
    }

    private PresentRows rows(TableSchema member) throws IOException {
        if (rows == null) {
            RowStoreProvider provider = PROVIDER.get()
                    .orElseThrow(() ->
                            new TableRefusedException(refusal(sink, member).orElseThrow()));
            rows = new PresentRows(provider, context.directory().resolve("rows"), members.token());
        }
        return rows;
    }
}
