package io.wakeline.cdc.logger.internal.load;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.wakeline.cdc.Bounds;
import io.wakeline.cdc.logger.spi.Audience;
import io.wakeline.cdc.logger.spi.LoadCause;
import io.wakeline.cdc.logger.spi.LoggedTable;
import io.wakeline.cdc.logger.spi.TableLoad;
import io.wakeline.cdc.logger.spi.TableLoads;
import io.wakeline.cdc.logger.spi.TableState;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides which load a table needs next. A table has one load at a time, and a load for everyone satisfies all pending
 * requests.
 */
public final class DueLoad {
    private DueLoad() {}

    /** Returns the next load of a table that can be captured. {@code table} is null if it is not in the log yet. */
    public static Optional<TableLoad> of(@Nullable LoggedTable table) {
        if (table == null) {
            return Optional.of(forAll(LoadCause.NEW_TABLE, LoadCause.NEW_TABLE.toString(), Audience.NOBODY));
        }
        Map<String, LoadCause> requests = requests(table);
        Set<String> joining =
                Maps.filterValues(requests, LoadCause.JOINED::equals).keySet();
        LoadCause asked = requests.get(TableLoads.FOR_ALL);
        if (asked != null) {
            return Optional.of(forAll(asked, asked.toString(), Audience.except(joining)));
        } else if (table.stale()) {
            LoadCause cause = table.state() instanceof TableState.Doubted doubted
                    ? doubted.cause()
                    : table.state() instanceof TableState.Dropped ? LoadCause.NEW_TABLE : LoadCause.REGISTRATION;
            String reason = table.state() instanceof TableState.Doubted ? table.staleReason() : cause.toString();
            return cause == LoadCause.CANCELLED && requests.isEmpty()
                    ? Optional.empty()
                    : Optional.of(forAll(cause, reason, Audience.except(joining)));
        }
        return table.load()
                .or(() -> table.loads().staleParts().entrySet().stream()
                        .findFirst()
                        .map(part -> TableLoad.of(
                                part.getKey().isAll() ? LoadCause.ORPHANS : LoadCause.PARTITION,
                                part.getValue(),
                                part.getKey(),
                                Audience.EVERYONE,
                                Audience.EVERYONE)))
                .or(() -> Optional.ofNullable(requests.get(Audience.STORE_NAME))
                        .map(cause ->
                                forAll(cause, cause.toString(), Audience.NOBODY).to(Audience.STORE)))
                .or(() -> requests.values().stream()
                        .findFirst()
                        .map(cause -> TableLoad.of(
                                cause,
                                cause.toString(),
                                Bounds.ALL,
                                Audience.only(requests.keySet()),
                                Audience.only(Sets.difference(requests.keySet(), joining)))));
    }

    /**
     * The requests that must be loaded from the source. With whole rows, the row store serves those of single
     * consumers.
     */
    public static Map<String, LoadCause> requests(LoggedTable table) {
        return Maps.filterKeys(
                table.loads().requests(), name -> !table.schema().wholeRows() || name.equals(TableLoads.FOR_ALL));
    }

    static TableLoad forAll(LoadCause cause, String reason, Audience returning) {
        return TableLoad.of(cause, reason, Bounds.ALL, Audience.EVERYONE, returning);
    }
}
